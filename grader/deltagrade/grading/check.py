"""A student's check of their own notebook file, on the public deck."""

from pathlib import Path

from deltagrade.assignment.decks import public_deck
from deltagrade.assignment.loading import Assignment, load_assignment
from deltagrade.core.results import Submission
from deltagrade.notebook.neighbours import neighbours
from deltagrade.notebook.reading import read_file
from deltagrade.sandbox.fork_server import NATIVE_MECHANISM, ForkServer, Unconfinable


def check(assignment: str | Path | Assignment, notebook: str | Path) -> Submission:
    """`assignment` may also be a handout. The notebook is confined where this machine can do that."""
    path = Path(notebook)
    content = read_file(path)
    with ForkServer(NATIVE_MECHANISM) as confined, ForkServer("none") as unconfined:
        confined.warm_up()  # It starts while this process imports numpy and reads the deck.
        from deltagrade.assignment.self_check_cell import deck_in_handout
        from deltagrade.core.marking.scorer import Scorer
        from deltagrade.grading.jobs import Job, mark_job

        is_handout = not isinstance(assignment, Assignment) and Path(assignment).suffix.lower() == ".ipynb"
        deck = (
            deck_in_handout(Path(str(assignment))) if is_handout else public_deck(load_assignment(assignment))
        )
        try:
            confined.await_ready()
            fork_server = confined
        except Unconfinable:
            fork_server = unconfined
        return mark_job(
            Scorer(deck), fork_server, Job(path.stem, path.name, content, neighbours(path, content))
        )
