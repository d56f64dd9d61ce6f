"""The Python that a class's notebooks run under. It is kept, so that late work and appeals get the same."""

import sys
from pathlib import Path

from deltagrade.gradebook.book import Gradebook

_SETTING = "python"


def kept_python(book: Gradebook) -> str | None:
    """The executable that these results are marked with, unless it is the grader's own."""
    return book.setting(_SETTING, str)


def settle_python(
    book: Gradebook, given: str | Path | None, *, confined: bool, cluster: str | None
) -> str | None:
    """The executable for this run. Giving another one makes all work due for marking again."""
    kept = kept_python(book)
    if not (python := given or kept):
        return None
    from deltagrade.grading.local import refuse_python_on_cluster
    from deltagrade.sandbox.interpreter import find_interpreter

    executable = find_interpreter(python, confined=confined).executable
    chosen = None if executable == sys.executable else executable
    refuse_python_on_cluster(chosen, cluster)
    with book.transaction():
        if chosen != kept:
            book.rows("UPDATE markings SET fingerprint = '' WHERE status != 'unreadable'")
            book.set_setting(_SETTING, chosen)
        elif given:  # What the held work lacked may have been installed since.
            book.rows("UPDATE markings SET fingerprint = '' WHERE CAST(holds AS TEXT) != '[]'")
    return chosen
