"""A loop's body on the test bench: which of its variables accumulate, and what a nudge does to them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from deltagrade.freeform.guest.hints import role_of
from deltagrade.freeform.guest.replay import Replay, Settings, Slot, cell
from deltagrade.freeform.guest.snapshots import Array, Path, Snapshot, last_name, written

MAX_WEIGHTS = 2000
MAX_SLOTS = 80
NUDGE = 1e-3
TINY = 1e-10
STILL = 1e-7


def holds_weights(path: Path) -> bool:
    return role_of(last_name(path)) in ("weights", "bias")


@dataclass
class Trial:
    """A round, and settings under which it moves something."""

    round: Snapshot
    settings: Settings
    change: Array


class Perturbation:
    def __init__(self, replay: Replay, paths: list[Path] | None = None) -> None:
        self.replay = replay
        self.random = np.random.RandomState(0)
        rounds = replay.take.rounds
        self.paths = paths or self._accumulators(rounds)
        """The variables whose new values build on their old ones."""
        sizes = {
            path: saved.variables[path].values.size for saved in rounds[::-1] for path in self._in(saved)
        }
        self.rounds = [
            saved
            for saved in rounds
            if all(
                path in saved.variables and saved.variables[path].values.size == sizes[path] for path in sizes
            )
        ]
        self.cells = [cell(path, place, sizes[path]) for path in self.paths for place in range(sizes[path])]
        self._sizes = sizes

    def change(self, saved: Snapshot, settings: Settings) -> Array | None:
        return self.replay.change(saved, settings, self.paths)

    def weights(self, values: Array | float) -> Settings:
        """Settings that give all the accumulators these values."""
        ends = np.cumsum([self._sizes[path] for path in self.paths])
        parts = np.split(np.broadcast_to(values, len(self.cells)), ends[:-1])
        return self.brisk | {Slot(path): part for path, part in zip(self.paths, parts, strict=True)}

    @cached_property
    def brisk(self) -> Settings:
        """A very small rate would lose the step among rounding errors."""
        rates = [Slot(path) for path in self.others if role_of(last_name(path)) == "rate"]
        return {
            slot: 0.1
            for slot in rates
            if ((own := slot.of(self.rounds[0])) < 0.01).all() and own.size == 1 and own[0] > 0
        }

    def noise(self, size: float) -> Array:
        return self.random.uniform(-size, size, len(self.cells))

    @cached_property
    def others(self) -> list[Path]:
        """The variables that every round has, apart from the accumulators."""
        return [
            path
            for path in self.rounds[0].variables
            if path not in self.paths and all(path in saved.variables for saved in self.rounds)
        ]

    def is_data(self, path: Path) -> bool:
        """Not a table of outputs, nor weights that a loop merely multiplies by."""
        name = last_name(path)
        return name not in self.replay.take.reach.stored and role_of(name) != "weights"

    def varies(self, slot: Slot) -> bool:
        return np.unique(self.seen(slot)).size > 1

    def seen(self, slot: Slot) -> Array:
        return np.concatenate([slot.of(saved) for saved in self.rounds])

    def families(self, path: Path) -> list[list[Slot]]:
        """The ways of cutting a variable into slots."""
        match self.rounds[0].variables[path].shape:
            case (rows, columns):
                families = [
                    [Slot(path, j, None, columns, f"[:, {j}]") for j in range(columns)[:MAX_SLOTS]],
                    [
                        Slot(path, i * columns, (i + 1) * columns, 1, f"[{i}]")
                        for i in range(rows)[:MAX_SLOTS]
                    ],
                ]
                if rows * columns <= len(self.cells):  # It may be one row, laid out as a picture.
                    families.append(
                        [cell(path, i, rows * columns) for i in range(rows * columns)[:MAX_SLOTS]]
                    )
                return families if rows <= max(12, columns) else families[:1]
            case (size,) if size <= max(len(self.cells) + 2, 12):
                return [[Slot(path)], [cell(path, place, size) for place in range(size)[:MAX_SLOTS]]]
        return [[Slot(path)]]

    def effect(self, trial: Trial, slot: Slot) -> frozenset[int]:
        """The accumulators whose step responds smoothly to a nudge of this slot."""
        own = self._value(trial, slot)
        for size in (NUDGE, 100 * NUDGE):  # The larger gets past rounding.
            nudged = {**trial.settings, slot: own + size * self.random.uniform(0.5, 1, own.size)}
            change = self.change(trial.round, nudged)
            if change is None:
                return frozenset()
            gap = np.abs(change - trial.change)
            if gap.max() > 200 * size * own.size * np.abs(trial.change).max():
                return frozenset()  # A decision was tipped.
            if gap.max() > 0 or "round" not in self.replay.take.reach.names:
                break
        return frozenset(np.flatnonzero(gap > max(1e-5 * gap.max(), 1e-5 * size * STILL**0.5)).tolist())

    def trials(self) -> list[Trial]:
        """With the weights at nothing, an input can affect no weight but its own."""
        found: list[Trial] = []
        moved = np.zeros(len(self.cells), dtype=bool)
        for count, (saved, settings) in enumerate(self._starts()):
            change = self.change(saved, settings)
            if change is not None and (moving := np.abs(change) > STILL).any():
                if len(found) < 2 or (moving & ~moved).any():
                    found.append(Trial(saved, settings, change))
                moved |= moving
            if (moved.all() and len(found) > 1) or len(found) > 11 or (count > 40 and found):
                break
        return found

    def _starts(self) -> Iterator[tuple[Snapshot, Settings]]:
        for size in (0.0, TINY, TINY, TINY, TINY, TINY):
            yield from ((saved, self.weights(self.noise(size))) for saved in self.rounds)

    def _value(self, trial: Trial, slot: Slot) -> Array:
        values = trial.round.variables[slot.path].values.copy()
        for other, value in trial.settings.items():
            if other.path == slot.path:
                values[other.cells] = value
        return values[slot.cells]

    def _in(self, saved: Snapshot) -> list[Path]:
        return [path for path in self.paths if path in saved.variables]

    def _accumulators(self, rounds: list[Snapshot]) -> list[Path]:
        updated = self.replay.take.reach.updated
        found: set[Path] = set()
        for saved in rounds:
            small = {
                path: variable.values
                for path, variable in saved.variables.items()
                if variable.values.size <= MAX_WEIGHTS
                and (updated.intersection(path[1:]) or holds_weights(path))
            }
            # Other weights, in case the notebook's own are already right, or too coarse to move.
            shaken = {
                Slot(path): self.random.uniform(-1, 1, values.size)
                for path, values in small.items()
                if holds_weights(path)
            }
            for settings in ({}, shaken, {slot: -values for slot, values in shaken.items()}):
                waiting = [path for path in small if path not in found]
                after = self.replay.run(saved, settings, waiting) if waiting else None
                for path, new in zip(waiting, after or (), strict=False):
                    old = settings.get(Slot(path), small[path])
                    if (
                        new is not None
                        and new.size == old.size
                        and self._builds(saved, settings, path, old, new)
                    ):
                        found.add(path)
        return sorted(found, key=lambda path: [part.zfill(6) for part in re.split(r"(\d+)", written(path))])

    def _builds(self, saved: Snapshot, settings: Settings, path: Path, old: Array, new: Array) -> bool:
        changed = np.abs(new - old) > 1e-12
        decays = role_of(last_name(path)) == "rate" and (np.abs(new) < np.abs(old)).all()
        if decays or not changed.any():
            return False
        nudged = old + 0.02 * self.random.uniform(0.5, 1, old.size)
        (again,) = self.replay.run(saved, {**settings, Slot(path): nudged}, [path]) or [None]
        return again is not None and again.size == new.size and bool((again != new)[changed].any())
