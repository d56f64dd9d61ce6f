"""How each part of a master will be marked: by a law from its solution, by its own tests, or by a person."""

import ast
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

import msgspec

from deltagrade.assignment.exercises.checks import Drawn, draw, exercise_of, names_in_call
from deltagrade.assignment.exercises.course_tests import FoundTest, find_tests
from deltagrade.assignment.exercises.derivatives import find_derivatives
from deltagrade.assignment.exercises.drawing import tried_on_the_master
from deltagrade.assignment.exercises.due_values import NotDue
from deltagrade.assignment.exercises.settings import ExerciseSettings, marked_name
from deltagrade.assignment.exercises.solution import Solution
from deltagrade.assignment.master_cells import MasterCell
from deltagrade.assignment.program import Program
from deltagrade.authoring.new.learning.forms import Unrepeatable, forms_of
from deltagrade.authoring.new.learning.functions import FunctionLearner
from deltagrade.authoring.new.learning.variables import asked_variables, variable_settings
from deltagrade.authoring.new.learning.watching import Watched, watch
from deltagrade.core.deck import Limits
from deltagrade.sandbox.fork_server import ForkServer

LEAST_CAUGHT_BY_CHANCE = 0.3
"""A law on a random result that catches fewer of the mutants would pass nearly anything."""


@dataclass
class Question:
    """A part that a person marks."""

    id: str
    cell: int
    points: float | None
    reason: str


@dataclass
class Plan:
    """What `new` found out about a master."""

    exercises: dict[str, Drawn] = field(default_factory=dict)
    tests: list[FoundTest] = field(default_factory=list)
    broken_tests: list[tuple[FoundTest, str]] = field(default_factory=list)
    """Those that the master itself fails, each with what happened."""
    questions: list[Question] = field(default_factory=list)
    without_laws: dict[str, str] = field(default_factory=dict)
    """Why each function or variable that has no law has none."""
    failures: list[str] = field(default_factory=list)


class Planner:
    """Makes the plan for one master. The functions in `played` already have a shipped rule's laws."""

    def __init__(
        self,
        program: Program,
        files: Mapping[str, bytes],
        fork_server: ForkServer,
        seed: int,
        played: Collection[str],
    ) -> None:
        self._program, self._files, self._fork_server = program, files, fork_server
        self._seed, self._played, self._plan = str(seed), played, Plan()

    def plan(self) -> Plan:
        program, plan = self._program, self._plan
        callables = [name for name in program.callables_and_methods if marked_name(name) not in self._played]
        watched = watch(program, callables, self._files, self._fork_server)
        plan.failures = watched.failures
        for test, problem in tried_on_the_master(
            find_tests(program), program, self._files, self._fork_server, Limits()
        ):
            if problem:
                plan.broken_tests.append((test, problem))
            else:
                plan.tests.append(test)
        variables = dict(self._variables())
        kept = [program.value_name(marked_name(name), name) for name in variables]
        called = set(re.findall(r"'callee': '(\w+)", repr(watched.calls)))
        needed = {*program.callables, *kept, *called}
        solution = Solution(program, needed, self._files, self._fork_server, Limits())
        for name in callables:
            self._learn_function(name, watched, solution)
        for name, cell in variables.items():
            try:
                self._add(name, variable_settings(name, cell, program, solution), solution)
            except NotDue as reason:
                plan.without_laws[name] = str(reason)
        self._recognise_derivatives(solution)
        plan.questions = list(self._questions(variables))
        return plan

    def _variables(self) -> Iterator[tuple[str, int]]:
        """The exercise and the cell of each variable that no test looks at. A test says what is right."""
        program = self._program
        for cell in sorted({part.cell for part in program.parts if part.is_exercise}):
            tested = {name for test in self._tests_after(cell) for name in test.reaches}
            for name in asked_variables(program, cell):
                if name not in tested and not program.cells[cell - 1].by_hand:
                    count = program.cells_that_write(name).index(cell) + 1
                    yield name if count == 1 else f"{name}-{count}", cell

    def _tests_after(self, cell: int) -> list[FoundTest]:
        """The tests of what this cell's solution writes, up to the next cell that writes the same."""
        program = self._program
        names = {
            name for part in program.parts if part.cell == cell for name in program.names_written_in(part)
        }
        return [
            test
            for test in self._plan.tests
            for name in names & test.reaches
            if cell == max((each for each in program.cells_that_write(name) if each <= test.cell), default=0)
        ]

    def _learn_function(self, name: str, watched: Watched, solution: Solution) -> None:
        program, reasons = self._program, []
        if later := program.replaced_in(marked_name(name)):
            self._plan.without_laws[name] = f"cell {later} gives its name to something else"
            return
        if not watched.calls.get(name):
            self._plan.without_laws[name] = _needs_an_example(name, program)
            return
        try:
            forms = forms_of(
                watched.calls[name],
                {each for part in program.parts if part.is_definition for each in part.names}
                | {*program.callables},
            )
        except Unrepeatable as reason:
            self._plan.without_laws[name] = str(reason)
            return
        learner, added = FunctionLearner(name, program, solution), list[ExerciseSettings]()
        for form in forms:
            try:
                settings = learner.settings(form)
                is_spare = settings.secret and added
                if not is_spare and settings not in added:
                    self._add(f"{name}-{len(added) + 1}" if added else name, settings, solution)
                    added.append(settings)
            except NotDue as reason:
                reasons.append(str(reason))
        if not added:
            self._plan.without_laws[name] = reasons[0]

    def _add(self, name: str, settings: ExerciseSettings, solution: Solution) -> None:
        drawn = draw(exercise_of(name, settings, self._program), solution, self._seed)
        caught = list(drawn.caught.values())
        if settings.up_to == "chance" and sum(caught) < LEAST_CAUGHT_BY_CHANCE * len(caught):
            raise NotDue("its result depends so much on chance that a wrong one looks the same")
        self._plan.exercises[name] = drawn

    def _recognise_derivatives(self, solution: Solution) -> None:
        exercises = self._plan.exercises
        losses = [
            drawn.exercise.settings
            for drawn in exercises.values()
            if not drawn.exercise.settings.is_secret and not drawn.exercise.settings.up_to
            if (
                getattr(drawn.posed[0].due, "size", 1) == 1
                and not isinstance(drawn.posed[0].due, dict | tuple | list | str | int)
            )
            or (drawn.exercise.settings.inputs and len(drawn.exercise.settings.inputs) == 1)
        ]
        for name, drawn in list(exercises.items()):
            settings = drawn.exercise.settings
            if settings.is_secret or settings.raises or settings.up_to:
                continue
            cases = [(each.arguments, each.due) for each in drawn.posed]
            for loss in _losses_for(name, drawn, losses):
                if find_derivatives(solution, loss, cases):
                    self._add(name, msgspec.structs.replace(settings, derivative_of=loss), solution)
                    break

    def _questions(self, variables: Mapping[str, int]) -> Iterator[Question]:
        """Each solution that nothing else marks, and each that the master leaves to a person."""
        program, plan, ids = self._program, self._plan, Counter[str]()
        tested = {name for test in plan.tests for name in test.reaches}
        for number, cell in enumerate(program.cells, 1):
            own = [
                name
                for name in program.callables_and_methods
                if program.callables[marked_name(name)].cell == number
            ]
            is_marked = [
                name in plan.exercises or marked_name(name) in {*tested, *self._played} for name in own
            ]
            # A method that sets up private state is marked through the methods that follow it.
            has_law = {marked_name(name) for name in plan.exercises}
            left = [
                n
                for n, marked in zip(own, is_marked, strict=True)
                if not marked and marked_name(n) not in has_law
            ]
            values = [name for name, place in variables.items() if place == number]
            if cell.by_hand:
                if cell.question.id in ids:
                    continue
                name, reason = cell.question.id or f"cell-{number}", "the master leaves it to a person"
            elif left or (values and not any(name in plan.exercises for name in values)):
                name = (left or values)[0]
                reason = plan.without_laws[name]
            elif (
                cell.regions
                and cell.blank.strip()
                and not own
                and not values
                and not self._tests_after(number)
            ):
                name, reason = f"cell-{number}", _why_by_hand(cell.solved.kind, cell.solved.source)
            else:
                continue
            name = re.sub(r"[^\w-]+", "-", name)
            ids[name] += 1
            yield Question(
                name + f"-{ids[name]}" * (ids[name] > 1),
                number,
                _stated_points(cell),
                reason,
            )
        for name in program.callables_and_methods:
            is_in_module = program.definition_of(name)[0].file
            if is_in_module and marked_name(name) not in tested | {
                marked_name(each) for each in plan.exercises
            }:
                yield Question(name.replace(".", "-"), 0, None, plan.without_laws[name])


def _losses_for(name: str, drawn: Drawn, losses: list[ExerciseSettings]) -> Iterator[str]:
    """Calls on this exercise's inputs that may be what it differentiates."""
    settings = drawn.exercise.settings
    if isinstance(drawn.posed[0].due, tuple) and "\n" not in settings.call:
        yield f"{settings.call}[0]"  # A function that returns its loss, and then its gradient.
    for loss in losses:
        if loss is settings or marked_name(name) in names_in_call(loss.call):
            continue
        # A function of each element has a derivative of each element.
        call = f"np.sum({loss.call})" if len(loss.inputs) == 1 and "\n" not in loss.call else loss.call
        if set(loss.inputs) <= set(settings.inputs):
            yield call
        elif len(loss.inputs) <= len(settings.inputs) and "\n" not in call:
            tree, renamed = ast.parse(call), dict(zip(loss.inputs, settings.inputs, strict=False))
            for node in ast.walk(tree):
                if isinstance(node, ast.Name):
                    node.id = renamed.get(node.id, node.id)
            yield ast.unparse(tree)


def _needs_an_example(name: str, program: Program) -> str:
    part, node = program.definition_of(name)
    arguments = [each.arg for each in node.args.args if each.arg not in ("self", "cls")]
    owner, _, method = name.partition(".")
    example = f"{owner}(…).{method}" if method and method != "__init__" else owner
    place = "at the end of the notebook" if part.file else f"in a cell after cell {part.cell}"
    return (
        f"the master never calls it. Put one call with real values, such as `{example}({', '.join(arguments)})`, "
        f"{place}, and run `new` again"
    )


def _why_by_hand(kind: str, source: str) -> str:
    if kind != "code":
        return "it is a written answer"
    if re.search(r"\b(plt|sns|ax\w*)\.|\.plot\b", source):
        return "it is a plot"
    return "it sets no variable that the handout names, so its work is what it prints"


def _stated_points(cell: MasterCell) -> float | None:
    """One of otter's questions is worth 1 unless it says otherwise."""
    if not cell.by_hand:
        return None
    is_otter = "nbgrader" not in cell.raw.get("metadata", {})
    return 1 if is_otter and cell.question.points is None else cell.question.points
