"""A student's check of their own notebook file, on the public deck."""

from pathlib import Path

from deltagrade.assignment.decks import public_deck
from deltagrade.assignment.loading import Assignment, load_assignment
from deltagrade.core.results import Submission
from deltagrade.grading import Job
from deltagrade.notebook.neighbours import neighbours
from deltagrade.notebook.reading import read_file
from deltagrade.sandbox.pool import own_fork_server


def check(assignment: str | Path | Assignment, notebook: str | Path) -> Submission:
    """`assignment` may also be a handout. The notebook is confined where this machine can do that."""
    path = Path(notebook)
    content = read_file(path)
    with own_fork_server() as fork_server:  # It starts while this process imports numpy and reads the deck.
        from deltagrade.assignment.self_check_cell import deck_in_handout
        from deltagrade.core.marking.scorer import Scorer
        from deltagrade.grading.jobs import mark_job

        if not isinstance(assignment, Assignment) and Path(assignment).suffix.lower() == ".ipynb":
            deck = deck_in_handout(Path(assignment))
        else:
            deck = public_deck(load_assignment(assignment))
        job = Job(path.stem, path.name, content, neighbours(path, content))
        return mark_job(Scorer(deck), fork_server, job)
