"""Choosing the Python that a run's notebooks are marked with."""

import sys
from pathlib import Path

from deltagrade.gradebook import Gradebook
from deltagrade.gradebook.interpreters import keep_python, kept_python


def settle_python(
    book: Gradebook, given: str | Path | None, *, confined: bool, cluster: str | None
) -> str | None:
    """The executable for this run: the given one, or else the kept one. None stands for the grader's own."""
    if not (python := given or kept_python(book)):
        return None
    from deltagrade.grading.local import refuse_python_on_cluster
    from deltagrade.sandbox.interpreter import find_interpreter

    executable = find_interpreter(python, confined=confined).executable
    chosen = None if executable == sys.executable else executable
    refuse_python_on_cluster(chosen, cluster)
    keep_python(book, chosen, retry_held=bool(given))  # What held work lacked may have been installed since.
    return chosen
