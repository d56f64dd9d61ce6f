"""Grading every mutant of the solution, and judging those that keep their marks."""

import ast
from dataclasses import dataclass, replace

from deltagrade.assignment.files import with_files
from deltagrade.assignment.loading import SETTINGS_FILE, Assignment
from deltagrade.assignment.master import Master
from deltagrade.assignment.mutants import Mutant
from deltagrade.assignment.program import Part, Program
from deltagrade.authoring.audit.evidence import Evidence, MutantJudgement
from deltagrade.authoring.audit.report import Assurance, Audit, Survivor
from deltagrade.authoring.audit.stretching import promises_any
from deltagrade.authoring.audit.trials import HANG_SECONDS, Choices, DeckRunner, Outcome, ProgramLoader
from deltagrade.core.deck import Deck
from deltagrade.errors import GraderFault
from deltagrade.sandbox.fork_server import ForkServer
from deltagrade.sandbox.pool import WorkerPool
from deltagrade_spec.rules import Rule

# Enough to show what an unmarked function lets through.
SHOWN_OF_UNMARKED = 3


@dataclass
class Graded:
    """How one mutant did on each deck."""

    part: Part
    mutant: Mutant
    hidden: Outcome
    public: Outcome


class Mutation:
    """Grades the mutants of an assignment's solution, and adds what it finds to an audit."""

    def __init__(self, assignment: Assignment, hidden: Deck, public: Deck, pool: WorkerPool) -> None:
        self._assignment, self._pool = assignment, pool
        # A check that is worth nothing costs a mutant nothing.
        self._hidden, self._public = (
            DeckRunner(replace(deck, checks=[check for check in deck.checks if check.points]))
            for deck in (hidden, public)
        )
        self._program = Program(Master(assignment.master))
        self._needs = {name: self._program.parts_for([name]) for name in hidden.functions}
        self._kept = {part for parts in self._needs.values() for part in parts}
        self._loader = ProgramLoader(with_files(hidden, assignment.files.for_the_master))
        self.choices: Choices = self._settle()
        """The solution's own conventions."""

    def run(self, rule: Rule, audit: Audit) -> None:
        exercises = [part for part in self._program.parts if part.is_exercise]
        mutants = [(part, mutant) for part in exercises if self._affected(part) for mutant in part.mutants()]
        graded = self._grade(mutants)
        self._loader.limit_calls(None)
        audit.mutants += len(graded)
        audit.assurances.append(Assurance("The public and the hidden deck agree.", _disagreements(graded)))
        self._judge([each for each in graded if not each.hidden.broken], rule, audit)
        unmarked = [part for part in exercises if not self._affected(part) and self._should_be_marked(part)]
        problems = [self._unmarked(part, rule, audit) for part in unmarked]
        audit.assurances.append(Assurance("Every function that students write is marked.", problems))

    def _source(self, changed: Part | None = None, mutant: Mutant | None = None) -> str:
        """The master without its experiments, and with a mutant in place of one statement."""
        parts = [part for part in self._program.parts if part in self._kept or part is changed]
        return "\n".join(
            mutant.source if mutant and part is changed else ast.unparse(part.statement) for part in parts
        )

    def _settle(self) -> Choices:
        """Find the least program and the shortest limits with which the solution still passes."""
        for _ in range(2):
            for seconds in (HANG_SECONDS / 2, None):
                self._loader.limit_calls(seconds)
                runner = self._loader.start(self._pool.fork_servers[0], self._source())
                outcome = self._hidden.outcome(runner, self._hidden.deck.checks)
                if not outcome.broken:
                    self._loader.limit_calls(seconds and HANG_SECONDS)
                    return outcome.choices
            self._kept = set(self._program.parts)  # Its functions rest on more than their names show.
        raise GraderFault("The solution passes as a notebook, but not when its cells are run as one program.")

    def _affected(self, part: Part) -> list[str]:
        """The functions whose marks a slip here should cost: its own, or else those that rest on it."""
        marked = {check.function for check in self._hidden.deck.checks}
        users = [name for name, needs in self._needs.items() if part in needs]
        called = [role.names[0] for role in self._hidden.deck.roles.values() if set(role.names) & set(users)]
        own = [name for name in users if name in part.names and name in marked]
        return own or [name for name in dict.fromkeys(called) if name in marked]

    def _grade(self, mutants: list[tuple[Part, Mutant]]) -> list[Graded]:
        def grade(fork_server: ForkServer, index: int) -> tuple[int, Graded]:
            part, mutant = mutants[index]
            functions = self._affected(part)
            runner = self._loader.start(fork_server, self._source(part, mutant))
            hidden = self._hidden.outcome(runner, self._hidden.checks(functions), self.choices)
            if hidden.halted:  # Waiting for it again would double the cost of the slowest mutants.
                return index, Graded(part, mutant, hidden, hidden)
            public = self._public.outcome(runner, self._public.checks(functions), self.choices)
            return index, Graded(part, mutant, hidden, public)

        return [graded for _, graded in sorted(self._pool.run(grade, range(len(mutants))))]

    def _judge(self, survivors: list[Graded], rule: Rule, audit: Audit) -> None:
        if not survivors:
            return
        functions = {name for each in survivors for name in self._affected(each.part)}
        roles = {name for name, role in self._hidden.deck.roles.items() if role.names[0] in functions}
        server, solution = self._pool.fork_servers[0], self._source()
        evidence = Evidence(self._assignment, rule, roles, self.choices, self._loader, server, solution)
        audit.assurances[0].problems += [
            f"`{check.function}` breaks {check.id} on cases that the decks lack." for check in evidence.broken
        ]
        for each in survivors:
            source, part = self._source(each.part, each.mutant), each.part
            judged = evidence.judge(source, self._affected(part), each.hidden.choices)
            if judged[0] == "equivalent" and each.mutant.is_insertion:
                judged = (
                    self._judge_insertion(each, evidence.beyond_the_laws(source, self._affected(part)))
                    or judged
                )
            audit.survivors.append(Survivor(part.names[0], part.cell, each.mutant.diff, *judged))

    def _judge_insertion(self, graded: Graded, difference: str | None) -> MutantJudgement | None:
        """An insertion that no case reaches is a weakness only where the handout promises such inputs."""
        if graded.mutant.slip == "shared-state" and isinstance(graded.part.statement, ast.ClassDef):
            return "untested", "No law uses two objects at once. Add a role whose `call` does.", None
        if difference is None:
            return None
        evidence = f"It differs from the solution on {difference}, which no case reaches."
        if promises_any("\n".join(self._hidden.deck.handout)):
            return (
                "weakness",
                f"{evidence} The handout says “any”, so give a law an edge case of that kind.",
                None,
            )
        return (
            "untested",
            f"{evidence} If students may expect that, give a law an edge case of that kind.",
            None,
        )

    def _should_be_marked(self, part: Part) -> bool:
        namesakes = [each for each in self._program.parts if each.is_definition and each.names == part.names]
        stands = namesakes[-1:] == [part]
        settings = self._assignment.settings
        # Where laws come from the solution, `new` has said how each function is marked.
        is_settled = settings.exercises or settings.tests or part.names[0] in settings.unmarked
        return stands and not part.by_hand and not is_settled

    def _unmarked(self, part: Part, rule: Rule, audit: Audit) -> str:
        name, roles = part.names[0], self._hidden.deck.roles
        role = next((key for key, each in roles.items() if each.names[0] == name), name)
        law = next((law.id for law in rule.laws.values() if law.role == role and law.alone), None)
        advice = f"Add the law {law} under [roles.{role}.laws]" if law else "Give it a role with laws"
        shown = part.mutants()[:SHOWN_OF_UNMARKED]
        audit.mutants += len(shown)
        audit.survivors += [
            Survivor(name, part.cell, mutant.diff, "weakness", f"No law is tried on it. {advice}.", law)
            for mutant in shown
        ]
        return f'Nothing marks `{name}`. {advice}, or put unmarked = ["{name}"] in {SETTINGS_FILE}.'


def _disagreements(graded: list[Graded]) -> list[str]:
    problems = []
    for each in graded:
        if bool(each.hidden.broken) != bool(each.public.broken):
            check = each.hidden.broken or each.public.broken
            assert check
            which = "hidden" if each.hidden.broken else "public"
            problems.append(
                f"Only the {which} deck catches this mutant, with {check.id}. "
                f"The self-check would mislead, so the law needs more such cases.\n{each.mutant.diff}"
            )
    return problems
