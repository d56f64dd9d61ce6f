"""Proof that the master passes its own key, before any student is marked on it."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from hashlib import sha256
from typing import TYPE_CHECKING

from deltagrade.assignment.deck_cache import cache_folder
from deltagrade.assignment.loading import SETTINGS_FILE, Assignment
from deltagrade.core.deck import Deck
from deltagrade.core.results import Submission
from deltagrade.errors import InputError

if TYPE_CHECKING:
    from deltagrade.grading.jobs import Job


def refuse_failed_key(
    assignment: Assignment, deck: Deck, mark: Callable[[Deck, list["Job"]], Iterable[Submission]]
) -> None:
    """Marks the master with `mark`, unless the cache has seen it pass this deck."""
    if deck.free_form:
        return
    proof = cache_folder() / f"master-passed-{sha256(deck.to_json().encode()).hexdigest()[:32]}.json"
    with suppress(OSError):
        if proof.exists():
            return
    from deltagrade.assignment.files import with_files
    from deltagrade.grading.jobs import Job  # Slow.

    solved = with_files(deck, assignment.files.for_the_master)
    [result] = mark(solved, [Job("master", assignment.master.name, assignment.master.read_bytes())])
    if result.status != "graded":  # It says nothing of the key, and holds students' marks in the same way.
        return
    if failed := [check for check in result.checks if check.status != "passed"]:
        raise InputError(
            f"{assignment.master.name} fails its own key, with {result.score:g} of {result.max_score:g}, so "
            f"nothing was graded or changed. `{failed[0].function}` fails {failed[0].id}: {failed[0].message}\n"
            f"Correct the master or {SETTINGS_FILE}. `deltagrade audit` shows every failure."
        )
    with suppress(OSError):
        proof.touch()
