"""A wired loop body as the function that laws call: weights in the laws' layout go in, and come out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from deltagrade.freeform.guest.perturbation import STILL
from deltagrade.freeform.guest.replay import Settings
from deltagrade.freeform.guest.snapshots import Array, Snapshot
from deltagrade.freeform.guest.wiring import Labels, Unwired, Wiring
from deltagrade.freeform.protocol import Gauged, Pace

FAR = 50.0
SLOWING = 1e-8


@dataclass
class Step:
    wiring: Wiring
    labels: Labels
    saved: Snapshot
    fixed_is_bias: bool = False
    """Whether a constant in the net input counts as a bias that fails to learn, or as a threshold."""
    pace: Pace = "given"

    @cached_property
    def ones(self) -> int | None:
        """The input that carries the bias: the notebook's own column of ones, or else its first."""
        if self.wiring.biases or self.fixed_is_bias:
            return None
        constant = [i for i, slot in enumerate(self.wiring.inputs) if not self.wiring.bench.varies(slot)]
        return constant[0] if constant else 0

    @cached_property
    def columns(self) -> list[int]:
        return [i for i in range(len(self.wiring.inputs)) if i != self.ones]

    @property
    def layout(self) -> str:
        wiring, cells = self.wiring, self.wiring.bench.cells
        if not wiring.biases:
            return "column-last" if self.ones else "column"
        if cells[wiring.biases[0]].path != cells[wiring.units[0][0]].path:
            return "separate"
        return "first" if wiring.biases[0] < wiring.units[0][0] else "last"

    def __call__(
        self, w: Array, x: Array, t: float, eta: float, scale: float = 1.0, edges: Labels = (0.0, 0.0)
    ) -> Array:
        """`scale` and `edges` are the notebook's own choices of step size and threshold, which are undone."""
        W = np.array(w, dtype=float, ndmin=2)
        W[:, 0] += edges[bool(W[0, 0] + W[0, 1:] @ x > 0)]
        change = self.change(W, x, t, eta) / scale * (1.0 if self.wiring.rate else eta)
        return np.asarray(w + change.reshape(np.shape(w)))

    def change(self, W: Array, x: Array, t: float, eta: float) -> Array:
        wiring = self.wiring
        # Cases are narrow, so they take turns in the columns, and the rest hold zeros.
        turn = round(100 * float(np.abs(x).sum() + np.abs(W).sum()))
        places = np.roll(self.columns, turn)[: len(x)]
        row, weights, units = (
            np.zeros(len(wiring.inputs)),
            np.zeros(len(wiring.bench.cells)),
            np.array(wiring.units),
        )
        row[places], weights[units[:, places]] = x, W[:, 1:]
        pace = SLOWING if self.pace == "slowed" else 1.0
        extra: Settings = {wiring.rate: eta * pace} if wiring.rate else {}
        if self.pace == "own" and wiring.rate:
            extra = {slot: slot.of(self.saved) for slot in (wiring.rate, *wiring.bench.brisk)}
            pace = float(extra[wiring.rate][0] / eta) if eta else np.inf
        sign, biases = wiring.bias_sign, wiring.biases
        if self.ones is not None:
            row[self.ones], sign, biases = 1.0, 1, units[:, self.ones].tolist()
        elif self.fixed_is_bias and wiring.fixed_bias:
            extra[wiring.fixed_bias] = sign * W[0, 0]
        weights[biases] = sign * W[: len(biases), 0]
        change = wiring.bench.change(self.saved, wiring.settings(weights, row, self.labels[t > 0]) | extra)
        if change is None:
            raise Unwired("the loop's body fails on these numbers")
        change /= pace
        return np.column_stack([sign * change[biases] if biases else [0.0], change[units[:, places]]])

    def at(self, nets: Array | list[float], t: float) -> Array:
        """The change when the units have these net inputs, on one input of 1, at a rate of ½."""
        return self.change(np.column_stack([nets, np.zeros(len(nets))]), np.ones(1), t, 0.5)

    def gauge(self) -> Gauged:
        units = len(self.wiring.units)
        near = 1e-9 * np.arange(1, units + 1)
        edges = (self._edge(-1.0), self._edge(1.0)) if units == 1 else (0.0, 0.0)
        sizes = [
            np.abs(self.at(edges[t < 0] - t * (near + 1e-3 * any(edges)), t)[:, 1]).max() for t in (1.0, -1.0)
        ]
        size = next((size for size in sizes if size > STILL), 0.5)
        votes = [np.where(np.arange(units) < count, 1, -1) * (1 + near * 1e8) for count in range(units + 1)]
        quorum = next((count for count, nets in enumerate(votes) if not self._moves(nets, 1.0)), 0)
        return Gauged(float(size / 0.5 if self.wiring.rate else size), edges, quorum)

    def _moves(self, nets: Array | list[float], t: float) -> bool:
        return bool(np.abs(self.at(nets, t)).max() > STILL)

    def _edge(self, t: float) -> float:
        """Where a row of this class stops teaching, if it does so anywhere."""
        teaches, rests = -t * FAR, t * FAR
        # Exactly, since a smooth step merely fades.
        if not self._moves([teaches], t) or self.at([rests], t).any():
            return 0.0
        for _ in range(38):
            middle = (teaches + rests) / 2
            teaches, rests = (middle, rests) if self._moves([middle], t) else (teaches, middle)
        edge = round(rests, 9) + 0.0
        return edge if np.abs(self.at([edge - t * 1e-4], t)).max() > 100 * STILL else 0.0
