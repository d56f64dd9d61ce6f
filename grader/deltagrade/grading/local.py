"""Spreading jobs over this machine's cores, with a warm, confined interpreter for each."""

import os
import queue
import threading
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import TYPE_CHECKING

from deltagrade.core.deck import Deck
from deltagrade.core.results import Submission
from deltagrade.errors import InputError
from deltagrade.sandbox.fork_server import NATIVE_MECHANISM, ForkServer
from deltagrade.sandbox.interpreter import find_interpreter

if TYPE_CHECKING:
    from deltagrade.grading.jobs import Job


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
    cancelled = threading.Event()
    mechanism = NATIVE_MECHANISM if confined else "none"
    workers = workers or usable_cores()
    # Threads are enough: the students' code runs in other processes, and judging is the lesser part.
    pool = ThreadPoolExecutor(workers)
    fork_servers: list[ForkServer] = []
    idle: queue.SimpleQueue[ForkServer] = queue.SimpleQueue()
    unproved: set[ForkServer] = set()

    def work(job: "Job") -> Submission:
        fork_server = idle.get()
        try:
            if fork_server in unproved:
                prove_confinement(fork_server)
                unproved.remove(fork_server)
            return mark_job(scorer, fork_server, job)
        finally:
            idle.put(fork_server)

    running: set[Future[Submission]] = set()
    try:
        for _ in range(workers):
            fork_servers.append(
                fork_server := ForkServer(mechanism, private, cancelled, interpreter=interpreter)
            )
            fork_server.warm_up()
            unproved.update([fork_server] if confined else [])
            idle.put(fork_server)
        # These bring in numpy, which takes about as long as the zygotes take to start.
        from deltagrade.core.marking.scorer import Scorer
        from deltagrade.grading.jobs import mark_job
        from deltagrade.sandbox.probe import prove_confinement

        scorer = Scorer(deck)
        for job in jobs:
            running.add(pool.submit(work, job))
            if len(running) >= 2 * workers:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
        while running:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)
        for fork_server in fork_servers:
            fork_server.close()
