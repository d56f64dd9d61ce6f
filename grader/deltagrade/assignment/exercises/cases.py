"""An exercise's cases: drawn from its inputs, answered by the solution, and kept if they are well posed."""

import ast
import math
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from deltagrade.assignment.exercises import judges
from deltagrade.assignment.exercises.due_values import (
    NotDue,
    agrees,
    due_from,
    is_real,
    leaves,
    shaken,
    with_leaves,
)
from deltagrade.assignment.exercises.fair_variants import (
    changed,
    exact_variants,
    fair_variants,
    rewritten,
    with_salted_seeds,
)
from deltagrade.assignment.exercises.inputs import Inputs
from deltagrade.assignment.exercises.settings import ExerciseSettings
from deltagrade.assignment.exercises.solution import Solution
from deltagrade.assignment.program import Part
from deltagrade_spec.judging import Case, Miss, call
from deltagrade_spec.judging.values import TOLERANCE
from deltagrade_spec.laws import Law

STOPPING_TOLERANCE = re.compile(r"[ar]?tol(erance)?|eps(ilon)?|precision", re.IGNORECASE)
STEP_LIMIT = re.compile(r"\w*(iter|epoch|steps)\w*|\w?max_?(it|n)s?|(n|it|k)_?max", re.IGNORECASE)
SPARE = 1.6
"""So many times the cases are drawn, since some are not kept."""
RANDOM_RUNS = 16
RANDOM_CASES = 24
RANDOM_REACH = 8
"""In standard deviations. With RANDOM_RUNS runs to go by, a right answer strays further once in a million."""
RARE_RESULTS = 0.15
"""If fewer results than this differ from the commonest, more such cases are looked for."""
SEARCH_FOR_RARE = 12
"""So many times the cases are then drawn."""
LARGEST_ALLOWANCE = 0.01
"""How far, beside a result's size, a constant that the handout does not state may move it."""
LEAST_SHARE_KEPT = 0.25
"""A variant that differs on more cases than this leaves is another algorithm, and not a free choice."""


@dataclass(frozen=True)
class Posed:
    """One set of arguments, and the solution's result."""

    arguments: dict[str, Any]
    due: Any
    tolerance: float | None = None
    others: tuple[Any, ...] = ()
    """Further results that are right."""


@dataclass(frozen=True)
class Exercise:
    """An exercise's settings, with what the master says of it."""

    id: str
    settings: ExerciseSettings
    code: str
    parts: list[Part]
    """The statements of the master that its call rests on."""
    handout: str
    """What students read about it."""

    @property
    def role(self) -> str:
        return f"exercises.{self.id}"


def draw_cases(exercise: Exercise, solution: Solution, seed: int) -> tuple[list[Posed], list[Case]]:
    """The cases, simplest first, as values and as a law's cases. Raises NotDue if there are none."""
    settings = exercise.settings
    wanted = RANDOM_CASES if settings.up_to == "chance" else settings.cases
    posed = _answered(exercise, solution, _drawn(settings, round(wanted * SPARE), seed))
    if settings.raises:
        posed = [each for each in posed if each.due is True]
    elif settings.up_to != "chance":
        posed = _with_tolerances(_with_rare_results(exercise, solution, posed, seed), settings.tolerance)
        posed = _well_posed(exercise, solution, _with_allowances(exercise, solution, posed))
    if settings.up_to == "one step":
        posed = _with_neighbours(exercise, solution, posed)
    if not posed:
        raise NotDue(
            f"the solution never raises {settings.raises}" if settings.raises else "no case is well posed"
        )
    count = min(wanted, len(posed))
    posed = [posed[place * len(posed) // count] for place in range(count)]
    if settings.up_to == "chance":
        return _with_spreads(exercise, solution, posed)
    return posed, [_case(exercise, each) for each in posed]


def _drawn(settings: ExerciseSettings, count: int, seed: int) -> list[dict[str, Any]]:
    if not settings.inputs:
        return [{}]
    strategy = Inputs(settings.inputs, settings.sizes, settings.where).strategy()
    law = Law(
        "inputs", "", "", lambda drawn: call("", *drawn.values()).returns(0), strategy, (), count, True, ()
    )
    try:
        _, cases = law.draw({}, seed)
    except ValueError:
        raise NotDue("no inputs meet its conditions") from None
    return [dict(zip(settings.inputs, case.calls[0].args, strict=True)) for case in cases]


def _answered(exercise: Exercise, solution: Solution, drawn: list[dict[str, Any]]) -> list[Posed]:
    posed, reasons = [], Counter[str]()
    for arguments, reply in zip(drawn, solution.run(exercise.code, drawn, with_tuples=True), strict=True):
        try:
            posed.append(Posed(arguments, due_from(reply) if arguments else due_from(reply, math.inf)))
        except NotDue as reason:
            reasons[str(reason)] += 1
    if not posed:
        raise NotDue(reasons.most_common(1)[0][0])
    return posed


def _with_rare_results(exercise: Exercise, solution: Solution, posed: list[Posed], seed: int) -> list[Posed]:
    """Random inputs are seldom prime, anagrams or valid, and `return False` would pass nearly all of them."""
    settings, (usual, count) = exercise.settings, Counter(repr(each.due) for each in posed).most_common(1)[0]
    if len(posed) < settings.cases or count < (1 - RARE_RESULTS) * len(posed) or not settings.inputs:
        return posed
    more = _answered(exercise, solution, _drawn(settings, SEARCH_FOR_RARE * settings.cases, seed))
    rare = [place for place, each in enumerate(more) if repr(each.due) != usual][: settings.cases // 2]
    common = [place for place, each in enumerate(more) if repr(each.due) == usual]
    wanted = {
        *rare,
        *common[:: max(1, len(common) // (settings.cases - len(rare)))][: settings.cases - len(rare)],
    }
    return [more[place] for place in sorted(wanted)]


def _with_allowances(exercise: Exercise, solution: Solution, posed: list[Posed]) -> list[Posed]:
    """Tolerances that admit the solution without its own rounding, guards and short values of π."""
    for variant in exact_variants(exercise.parts, exercise.handout):
        with solution.altered(variant):
            replies = solution.run(exercise.code, [each.arguments for each in posed], with_tuples=True)
        for place, (each, reply) in enumerate(zip(posed, replies, strict=True)):
            size = _magnitude(each.due)
            steps = (LARGEST_ALLOWANCE * (1 + size) / 2**n for n in reversed(range(12)))
            with suppress(NotDue, StopIteration):
                if not agrees(due := due_from(reply), each.due, each.tolerance):
                    enough = next(step for step in steps if agrees(due, each.due, step))
                    posed[place] = replace(each, tolerance=enough + TOLERANCE * (1 + size))
    return posed


def _with_neighbours(exercise: Exercise, solution: Solution, posed: list[Posed]) -> list[Posed]:
    """Authors differ over whether the first guess or the last one counts as a step."""
    limits = [name for name in exercise.settings.inputs if STEP_LIMIT.fullmatch(name)]
    runs = [
        solution.run(
            exercise.code,
            [each.arguments | {name: each.arguments[name] + step for name in limits} for each in posed],
            with_tuples=True,
        )
        for step in (-1, 1)
    ]
    kept = []
    for each, *replies in zip(posed, *runs, strict=True):
        with suppress(NotDue):
            kept.append(replace(each, others=tuple(map(due_from, replies))))
    return kept


def _magnitude(due: Any) -> float:
    return max((float(np.abs(leaf).max(initial=0)) for leaf in leaves(due) if is_real(leaf)), default=0)


def _with_tolerances(posed: list[Posed], tolerance: float | None) -> list[Posed]:
    """The usual tolerance has a floor, which would pass anything where all results are tiny."""
    if tolerance is not None:
        return [replace(each, tolerance=tolerance + TOLERANCE * _magnitude(each.due)) for each in posed]
    typical = float(np.quantile([_magnitude(each.due) for each in posed], 0.75))
    if 0 < typical < 0.01 and any(
        is_real(leaf) or isinstance(leaf, int) for leaf in leaves(posed[0].arguments)
    ):
        return [replace(each, tolerance=10 * TOLERANCE * (typical + _magnitude(each.due))) for each in posed]
    return posed


def _well_posed(exercise: Exercise, solution: Solution, posed: list[Posed]) -> list[Posed]:
    """Those on which neither tiny noise nor a fair variant of the solution changes the result."""

    def unchanged(arguments: list[dict[str, Any]]) -> list[Posed]:
        pairs = zip(posed, solution.run(exercise.code, arguments), strict=True)
        return [each for each, reply in pairs if _is_accepted(exercise, each, reply)]

    inputs = exercise.settings.inputs
    if real := [name for name, line in inputs.items() if re.search(r"\b(real|probabilities)\b", line)]:
        for direction in (1, -1):
            kept = unchanged([shaken(each.arguments, real, id_, direction) for id_, each in enumerate(posed)])
            # Noise may break what the solution checks exactly, such as a sum of 1. That says nothing.
            posed = kept if kept else posed
    if stops := [
        name for name in inputs if STOPPING_TOLERANCE.fullmatch(name) and exercise.settings.tolerance
    ]:
        posed = unchanged(
            [each.arguments | {name: each.arguments[name] / 100 for name in stops} for each in posed]
        )
    for variant in fair_variants(exercise.parts, exercise.handout) if inputs else ():
        with solution.altered(variant):
            kept = unchanged([each.arguments for each in posed])
        if len(kept) >= LEAST_SHARE_KEPT * len(posed):
            posed = kept
    return posed


def _is_accepted(exercise: Exercise, posed: Posed, reply: Any) -> bool:
    if exercise.settings.up_to is None or isinstance(reply, Miss):
        return agrees(reply, posed.due, posed.tolerance)
    case = _case(exercise, posed)
    try:
        case.judge(reply, **case.data)
    except Miss:
        return False
    return True


def _case(exercise: Exercise, posed: Posed) -> Case:
    settings, asked = exercise.settings, call(exercise.role, *posed.arguments.values())
    if settings.raises:
        return asked.satisfies(judges.raises_the_error, error=settings.raises)
    if settings.is_secret:
        any_order = settings.up_to == "order"
        return asked.satisfies(
            judges.is_the_answer, answer=posed.due, tolerance=posed.tolerance, any_order=any_order
        )
    if posed.others:
        return asked.satisfies(
            judges.matches_one_of, due=posed.due, others=posed.others, tolerance=posed.tolerance
        )
    special = {"order": judges.matches_in_any_order, "sign": judges.matches_up_to_sign}
    if judge := special.get(settings.up_to or "", judges.has_the_shape if settings.same_shape else None):
        return asked.satisfies(judge, due=posed.due, tolerance=posed.tolerance)
    return asked.returns(posed.due, tolerance=posed.tolerance)


def form_case(exercise: Exercise, posed: Posed) -> Case:
    """What a handout may check of a secret result. The length of a list could give the answer away."""
    asked, due = call(exercise.role, *posed.arguments.values()), posed.due
    if isinstance(due, int | float):
        return asked.satisfies(judges.has_the_form, form="numbers", shape=())
    if isinstance(due, np.ndarray):
        return asked.satisfies(judges.has_the_form, form="numbers", shape=due.shape if due.ndim > 1 else None)
    form = "text" if isinstance(due, str) else "a dict" if isinstance(due, dict) else "a collection"
    return asked.satisfies(judges.has_the_form, form=form)


def _with_spreads(
    exercise: Exercise, solution: Solution, posed: list[Posed]
) -> tuple[list[Posed], list[Case]]:
    """Cases for a random result, from runs of the solution under other seeds. Further runs must pass them."""
    code, runs = rewritten(ast.parse(exercise.code), with_salted_seeds), []
    for salt in range(1, RANDOM_RUNS + 9):
        with solution.altered(changed(exercise.parts, with_salted_seeds), salt=salt):
            runs.append(solution.run(code, [each.arguments for each in posed]))
    kept: list[tuple[Posed, Case]] = []
    try:
        samples = [[judges.arrays_in(_reply(r[n]), each.due) for r in runs] for n, each in enumerate(posed)]
    except Miss:
        raise NotDue("the form of its result depends on chance") from None
    # An array that is the same in every run of one case may be so by luck, unless it is so in all cases.
    varies = {
        p for case in samples for p, first in enumerate(case[0]) if any((r[p] != first).any() for r in case)
    }
    for each, sample, replies in zip(posed, samples, zip(*runs, strict=True), strict=True):
        stacks = [np.array(arrays) for arrays in zip(*sample[:RANDOM_RUNS], strict=True)]
        means = iter([stack.mean(axis=0) for stack in stacks])
        centre = with_leaves(each.due, lambda leaf, means=means: next(means))  # type: ignore[misc]
        pairs = enumerate(zip(stacks, leaves(each.due), strict=True))
        bounds = [_bounds(stack, place in varies, is_real(leaf)) for place, (stack, leaf) in pairs]
        case = call(exercise.role, *each.arguments.values()).satisfies(
            judges.is_a_likely_draw, centre=centre, bounds=bounds
        )
        if all(_passes(case, reply) for reply in replies):
            kept.append((each, case))
    if len(kept) < len(posed) * 0.9:
        raise NotDue("its result depends too much on chance")
    return [each for each, _ in kept], [case for _, case in kept]


def _reply(reply: Any) -> Any:
    if isinstance(reply, Miss):
        raise reply
    return reply


def _passes(case: Case, reply: Any) -> bool:
    try:
        case.judge(reply, **case.data)
    except Miss:
        return False
    return True


def _bounds(runs: Any, varies: bool, is_continuous: bool) -> list[Any]:
    """The reach around an array's centre, and the ranges of its mean and its standard deviation."""
    flat = runs.reshape(len(runs), -1)
    slack = TOLERANCE * (1 + np.abs(flat).max())
    has_few_values = len(np.unique(flat.round(9), axis=0)) < len(flat)
    if varies and (has_few_values or not is_continuous):  # A rare outcome may not have been seen.
        return [1e300, (-1e300, 1e300), (0.0, 1e300)]

    def around(values: Any) -> tuple[float, float]:
        reach = RANDOM_REACH * values.std(ddof=1) + slack
        return float(values.mean() - reach), float(values.mean() + reach)

    reach = 1.5 * RANDOM_REACH * flat.std(axis=0, ddof=1).max() + slack
    return [float(reach), around(flat.mean(axis=1)), around(flat.std(axis=1))]
