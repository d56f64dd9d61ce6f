"""What one notebook of each assignment costs, and how far that is from the floor."""

import json
import os
import statistics
import time
from collections.abc import Callable

from timing import row, table

from deltagrade.assignment.decks import hidden_deck
from deltagrade.assignment.loading import load_assignment, shipped_names
from deltagrade.assignment.master import Master
from deltagrade.assignment.program import Program
from deltagrade.core.deck import Deck
from deltagrade.core.marking.binding import Binding
from deltagrade.core.marking.scorer import Scorer
from deltagrade.grading import Job
from deltagrade.grading.jobs import mark_job
from deltagrade.sandbox.fork_server import NATIVE_MECHANISM, ForkServer
from deltagrade_spec.judging.storage import unpack_case

REPEATS = 15


def _milliseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return 1000 * statistics.median(times)


def _marking(deck: Deck, fork_server: ForkServer, notebook: bytes) -> float:
    scorer = Scorer(deck)

    def mark() -> None:
        assert mark_job(scorer, fork_server, Job("s", "s.ipynb", notebook)).score == deck.max_score

    return _milliseconds(mark)


def _floor(deck: Deck, source: str) -> float:
    """A warm fork that makes the deck's first-round calls to the master's functions, and nothing else."""
    namespace: dict[str, object] = {}
    exec(source, namespace)
    binding = Binding(deck.roles)
    code = {name: compile(role.code, name, "exec") for name, role in deck.roles.items()}
    cases = [unpack_case(case, deck.judges) for check in deck.checks for case in check.case_sets[0].cases]
    calls = [(code[call.role], binding.arguments(call)) for case in cases for call in case.calls]

    def fork() -> None:
        if (child := os.fork()) == 0:
            for compiled, arguments in calls:
                exec(compiled, namespace, arguments)
            os._exit(0)
        os.waitpid(child, 0)

    return _milliseconds(fork)


def run(seed: int, shrink: int) -> None:
    table("Assignment", "Cases", "Whole master", "Its functions alone", "Against `adaline`")
    alone: dict[str, float] = {}
    with ForkServer(NATIVE_MECHANISM) as fork_server:
        for name in sorted(shipped_names(), key=lambda name: name != "adaline"):
            assignment = load_assignment(name)
            deck, master = hidden_deck(assignment), Master(assignment.master)
            source = "\n".join(
                Program(master).helper_source(function, deck.functions) for function in deck.functions
            )
            bare = json.dumps({"cells": [{"cell_type": "code", "source": source}]}).encode()
            whole, alone[name] = (
                _marking(deck, fork_server, each) for each in (assignment.master.read_bytes(), bare)
            )
            cases = sum(len(check.case_sets[0].cases) for check in deck.checks)
            row(
                f"`{name}`",
                cases,
                f"{whole:.0f} ms",
                f"{alone[name]:.0f} ms",
                f"{alone[name] / alone['adaline']:.1f}×",
            )
            if name == "adaline":
                floor = f"The floor for `adaline` is {_floor(deck, source):.0f} ms, against {whole:.0f} ms."
    print(f"\n{floor}")
