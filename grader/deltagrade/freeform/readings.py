"""Marking one watched step under each textbook convention that it might follow."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

from deltagrade.core.results import CheckResult
from deltagrade.freeform.protocol import Pace, Wired
from deltagrade.freeform.step_decks import step_marker
from deltagrade.freeform.watched import WatchedNotebook, WatchedStep

BIPOLAR = (-1.0, 1.0)
MOST_UNITS = 14


@dataclass
class Reading:
    step: WatchedStep
    checks: list[CheckResult]
    gate: str = ""
    gate_is_known: bool = False

    @property
    def failure(self) -> CheckResult | None:
        failed = [check for check in self.checks if check.status != "passed"]
        return min(failed, key=lambda check: check.example is None, default=None)

    @property
    def mistake(self) -> str | None:
        return self.failure.mistake if self.failure else None


def best_reading(
    notebook: WatchedNotebook, loop: int, wired: Wired, rule: str, *, layered: bool
) -> Reading | None:
    """One that passes, else the first that fails in a known way, else the first."""
    readings = []
    paces: list[Pace] = ["given", "slowed"] if wired.rate and wired.passes.rows_in_step > 1 else ["given"]
    for reading in _readings(notebook, loop, wired, rule, layered, paces):
        if not reading.failure:
            return reading
        readings.append(reading)
    return min(readings, key=lambda reading: reading.mistake in (None, "constant-factor"), default=None)


def own_reading(notebook: WatchedNotebook, loop: int, wired: Wired, rule: str) -> Reading | None:
    """One that passes when only the weights, the row and the target are replaced."""
    readings = _readings(notebook, loop, wired, rule, rule == "madaline", ["own"] if wired.own_rate else [])
    return next((reading for reading in readings if not reading.failure), None)


def _readings(
    notebook: WatchedNotebook, loop: int, wired: Wired, rule: str, layered: bool, paces: list[Pace]
) -> Iterator[Reading]:
    if not (wired.width > 0 and 0 < wired.units <= MOST_UNITS):
        return
    for pace, labels in product(paces, _codings(wired, rule)):
        fixed_is_bias = wired.bias == "fixed" and rule == "adaline"
        step = WatchedStep(notebook, loop, layered, labels, fixed_is_bias, pace)
        step = replace(step, weights="W" if rule == "madaline" else "w")
        gauged = step.gauge()
        if not gauged or not all(map(math.isfinite, (gauged.scale, *gauged.edges))) or gauged.scale <= 0:
            continue
        # A threshold may lie anywhere and have a dead zone about it, but no row may be wrong and teach nothing.
        if rule == "perceptron" and gauged.edges[0] <= gauged.edges[1] + 1e-6:
            step = replace(step, edges=gauged.edges)
        gates = _gates(wired.units, gauged.quorum) if rule == "madaline" else [""]
        # The measured size first. A slip that changes the size is known by its own at the plain one.
        plain = [1.0, wired.passes.rows_in_step] if wired.rate and pace != "own" else []
        for scale in dict.fromkeys([gauged.scale, *plain]):
            for gate in gates:
                scaled = replace(step, scale=scale)
                checks = step_marker(rule, wired.width, gate, wired.units).mark("", scaled).checks
                yield Reading(scaled, checks, gate, len(gates) == 1)


def _codings(wired: Wired, rule: str) -> list[tuple[float, float]]:
    """A linear rule takes any targets. One that compares classes takes the notebook's, either way up."""
    own = wired.labels[:3]
    if rule in ("adaline", "hebb"):
        return list(dict.fromkeys([BIPOLAR, *own]))
    return [*own, *((high, low) for low, high in own[: rule == "perceptron"])]


def _gates(units: int, quorum: int) -> list[str]:
    quorums = {1: "or", units: "and"} | ({units // 2 + 1: "majority"} if units % 2 else {})
    return [quorums[quorum]] if quorum in quorums else list(quorums.values())
