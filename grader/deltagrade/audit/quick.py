"""The part of an audit that needs no rule and no mutants: the solution, the blank and leaks."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from deltagrade.assignment.decks import hidden_deck, public_deck
from deltagrade.assignment.files import with_files
from deltagrade.assignment.handout import handout_text
from deltagrade.assignment.loading import SETTINGS_FILE, Assignment
from deltagrade.assignment.master import Master
from deltagrade.audit.alarms import problems
from deltagrade.audit.helpers import helpers_can_stand_in
from deltagrade.audit.judges import judges_that_solve
from deltagrade.audit.leaks import gaps, leaks
from deltagrade.audit.program import Program
from deltagrade.audit.report import Assurance, Audit, assurance_as_text
from deltagrade.errors import InputError
from deltagrade.jobs import Job, mark_job
from deltagrade.marking.deck import Deck
from deltagrade.marking.findings import findings
from deltagrade.marking.marker import Marker
from deltagrade.marking.results import Submission
from deltagrade.sandbox.nursery import NATIVE_MECHANISM, Nursery, Unconfinable


@contextmanager
def own_nursery() -> Iterator[Nursery]:
    """Confined, as in grading, where this machine can do that. The code is the instructor's own."""
    with Nursery(NATIVE_MECHANISM) as confined, Nursery("none") as unconfined:
        try:
            confined.await_ready()
            nursery = confined
        except Unconfinable:
            nursery = unconfined
        yield nursery


def both_decks(assignment: Assignment) -> tuple[Deck, Deck]:
    """The hidden and the public, drawn side by side."""
    with ThreadPoolExecutor(1) as pool:
        public = pool.submit(public_deck, assignment)
        return hidden_deck(assignment), public.result()


def quick_audit(assignment: Assignment, nursery: Nursery) -> Audit:
    hidden, public = both_decks(assignment)
    master, handout = Master(assignment.master), handout_text(assignment).encode()
    files = {name: path.read_bytes() for name, path in assignment.files.for_the_master.items()}
    solution = Job("solution", master.path.name, master.path.read_bytes(), files)
    blank = mark_job(Marker(hidden), nursery, Job("blank", "handout.ipynb", handout))
    hidden = with_files(hidden, assignment.files.for_the_master)
    solved, self_checked = (mark_job(Marker(deck), nursery, solution) for deck in (hidden, public))
    alarms = [*leaks(assignment, master, public), *judges_that_solve(public, nursery)]
    accepted = assignment.settings.false_alarms
    assurances = [
        Assurance("The solution gets full marks.", _failures(solved) or _failures(self_checked)),
        Assurance("The blank handout gets zero.", _earnings(blank)),
        Assurance("Nothing of the solution is in the handout.", problems(alarms, accepted)),
        Assurance("All that the handout needs goes with it.", problems(gaps(assignment, master), accepted)),
    ]
    if not assurances[0].problems:
        program = Program(master, hidden.functions).source()
        assurances.append(helpers_can_stand_in(hidden, program, nursery))
    notes = [f"In the solution: {note}" for note in (*solved.notes, *solved.flags)]
    if not assignment.settings.seed:
        notes.append(
            f"{SETTINGS_FILE} sets no `seed`, so anyone can draw its hidden cases. Set a private one."
        )
    return Audit(assignment.name, assurances, notes)


def refuse_unless_fit(assignment: Assignment) -> None:
    with own_nursery() as nursery:
        failed = [each for each in quick_audit(assignment, nursery).assurances if each.problems]
    if failed:
        raise InputError(
            "\n".join([f"{assignment.name} is not ready to release.", *map(assurance_as_text, failed)])
        )


def _failures(submission: Submission) -> list[str]:
    if submission.status != "graded":
        return [submission.message]
    firsts = [finding.failures[0] for finding in findings(submission) if finding.failures]
    advice = f"If the solution is right, check `call` and `[conventions]` in {SETTINGS_FILE}."
    return [*(f"`{c.function}` fails {c.id}: {c.message}" for c in firsts), advice] if firsts else []


def _earnings(submission: Submission) -> list[str]:
    if submission.status != "graded":
        return [submission.message]
    return [
        f"`{c.function}` earns {c.score:g} for {c.id} as it is handed out."
        for c in submission.checks
        if c.score
    ]
