"""Spreading jobs over this machine's cores, with a warm, confined interpreter for each."""

from collections.abc import Generator, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from deltagrade.core.deck import Deck
from deltagrade.core.results import Submission
from deltagrade.errors import InputError
from deltagrade.sandbox.fork_server import NATIVE_MECHANISM, ForkServer
from deltagrade.sandbox.interpreter import find_interpreter
from deltagrade.sandbox.pool import WorkerPool, usable_cores

if TYPE_CHECKING:
    from deltagrade.grading.jobs import Job


def refuse_python_on_cluster(python: str | Path | None, cluster: str | None) -> None:
    """A path on this machine means nothing to a cluster's workers."""
    if python and cluster:
        raise InputError(
            f"A cluster's workers cannot run notebooks under {python}. Leave out --cluster, or install "
            "deltagrade in the students' environment on every machine and give --python that one."
        )


def mark_all(
    deck: Deck,
    jobs: Iterable["Job"],
    *,
    workers: int | None = None,
    confined: bool = True,
    private: Sequence[Path] = (),
    cluster: str | None = None,
    python: str | Path | None = None,
) -> Generator[Submission, None, None]:
    """Yields results as they finish, and reads only a few jobs ahead. Close it to stop the workers.

    `private` lists what students must not read even if it lies among Python's libraries.
    `python` is the interpreter that runs notebooks, if not this one.
    """
    refuse_python_on_cluster(python, cluster)
    if cluster:
        from deltagrade.grading.cluster import mark_on_cluster

        yield from mark_on_cluster(cluster, deck, jobs, most=workers, confined=confined, private=private)
        return
    interpreter = find_interpreter(python, confined=confined) if python else None
    mechanism = NATIVE_MECHANISM if confined else "none"
    fork_servers = [
        ForkServer(mechanism, private, interpreter=interpreter) for _ in range(workers or usable_cores())
    ]
    with WorkerPool(fork_servers, prove=confined) as pool:
        # These bring in numpy, which takes about as long as the fork servers take to start.
        from deltagrade.core.marking.scorer import Scorer
        from deltagrade.grading.jobs import mark_job

        yield from pool.run(partial(mark_job, Scorer(deck)), jobs)
