"""The geometry of a counterexample's pictures. Only the kinds of a role's values are known here."""

from dataclasses import dataclass
from math import atan2, ceil, degrees, floor, log10
from typing import Any, ClassVar, NamedTuple

from deltagrade.core.deck import Role
from deltagrade.core.results import Example

Rows = list[list[float]]
Point = tuple[float, float]

SIDE = 200
"""The side of the square that is drawn in, in the SVG's units."""
_MOST_BARS, _MOST_UNITS, _MOST_POINTS = 12, 5, 60
_LARGEST = 1e12
_VISIBLE = 0.02
"""The least difference worth a picture, as a share of what the picture spans."""


class Window(NamedTuple):
    """A square part of the plane. Both axes have one scale, so that angles are true."""

    left: float
    bottom: float
    span: float

    @classmethod
    def around(cls, points: list[Point], *, margin: float, least: float = 0) -> "Window":
        xs, ys = zip(*points, strict=True)
        span = max(max(xs) - min(xs), max(ys) - min(ys), least) * (1 + 2 * margin)
        return cls((min(xs) + max(xs) - span) / 2, (min(ys) + max(ys) - span) / 2, span)

    def place(self, point: Point) -> Point:
        """A point of the plane in the SVG's coordinates."""
        x, y = (point[0] - self.left) / self.span, (point[1] - self.bottom) / self.span
        return round(x * SIDE, 1), round((1 - y) * SIDE, 1)

    def ticks(self, low: float) -> list[tuple[float, float]]:
        """Round values along the axis that starts at `low`, each with how far along it lies."""
        unit = 10.0 ** floor(log10(self.span / 5))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= self.span / 5)
        values = [step * n for n in range(ceil(low / step), floor((low + self.span) / step) + 1)]
        return [(value, round((value - low) / self.span * SIDE, 1)) for value in values]

    def crossing(self, weights: list[float]) -> tuple[Point, Point] | None:
        """The ends of the line on which the net input is zero, if it passes through."""
        bias, u, v = weights
        xs, ys = (self.left, self.left + self.span), (self.bottom, self.bottom + self.span)
        ends = [(x, -(bias + u * x) / v) for x in xs if v] + [(-(bias + v * y) / u, y) for y in ys if u]
        inside = sorted(end for end in map(self.place, ends) if all(0 <= part <= SIDE for part in end))
        return (inside[0], inside[-1]) if len(set(inside)) > 1 else None


class _Arrow(NamedTuple):
    tip: Point
    angle: float | None
    """None if nothing moved."""


@dataclass
class Move:
    """Two weights, as a point that moves in the plane."""

    kind: ClassVar = "move"
    window: Window
    start: Point
    yours: _Arrow
    due: _Arrow


class _Bar(NamedTuple):
    label: str
    yours: float
    due: float


@dataclass
class WeightChanges:
    """Any number of weights: how far each one moves."""

    kind: ClassVar = "changes"
    bars: list[_Bar]
    reach: float
    from_zero: bool


@dataclass
class Boundaries:
    """Units with two inputs, as lines among the rows."""

    kind: ClassVar = "boundaries"
    window: Window
    points: list[Point]
    yours: list[tuple[Point, Point]]
    due: list[tuple[Point, Point]]


Picture = Move | WeightChanges | Boundaries


def picture(example: Example, role: Role) -> Picture | None:
    """The one that shows this failure best, if any would help."""
    place = next((i for i, kind in enumerate(role.result) if kind in ("weights", "weight-rows")), None)
    if place is None:
        return None
    got, due = (_rows(_member(value, place, len(role.result))) for value in (example.got, example.due))
    if not got or not due or _shape(got) != _shape(due):
        return None
    given = {kind: _rows(example.arguments.get(name)) for name, kind in reversed(role.parameters.items())}
    start, inputs = given.get(role.result[place], []), given.get("inputs", [])
    start = start if _shape(start) == _shape(due) else []
    in_the_plane = len(due[0]) == 3 and len(due) <= _MOST_UNITS and len(inputs) > 1 and len(inputs[0]) == 2
    if in_the_plane and (boundaries := _boundaries(inputs, got, due)):
        return boundaries
    if _shape(due) == [2] and start:
        return _move(*((row[0], row[1]) for [row] in (start, got, due)))
    return _changes(start, got, due)


def _move(start: Point, got: Point, due: Point) -> Move | None:
    window = Window.around([start, got, due], margin=0.25, least=1e-6)
    if max(abs(a - b) for a, b in zip(got, due, strict=True)) <= _VISIBLE * window.span:
        return None
    x, y = window.place(start)

    def arrow(end: Point) -> _Arrow:
        tip = window.place(end)
        return _Arrow(tip, None if tip == (x, y) else round(degrees(atan2(tip[1] - y, tip[0] - x))))

    return Move(window, (x, y), arrow(got), arrow(due))


def _changes(start: Rows, got: Rows, due: Rows) -> WeightChanges | None:
    bars = []
    for unit, row in enumerate(due):
        prefix = f"row {unit}, " if len(due) > 1 else ""
        for place, weight in enumerate(row):
            base = start[unit][place] if start else 0
            name = f"w{place}" if place else "bias"
            bars.append(_Bar(prefix + name, got[unit][place] - base, weight - base))
    if len(bars) > _MOST_BARS:
        bars = [bar for bar in bars if bar.yours or bar.due]
    reach = max((max(abs(bar.yours), abs(bar.due)) for bar in bars), default=0)
    if len(bars) > _MOST_BARS or all(abs(bar.yours - bar.due) <= _VISIBLE * reach for bar in bars):
        return None
    return WeightChanges(bars, reach, not start)


def _boundaries(inputs: Rows, got: Rows, due: Rows) -> Boundaries | None:
    points = [(x, y) for x, y in inputs[:_MOST_POINTS]]
    window = Window.around(points, margin=0.35, least=1)
    yours, expected = ([line for row in rows if (line := window.crossing(row))] for rows in (got, due))
    if not len(yours) == len(expected) == len(due):
        return None
    gaps = (
        abs(a - b)
        for lines in zip(yours, expected, strict=True)
        for ends in zip(*lines, strict=True)
        for a, b in zip(*ends, strict=True)
    )
    if max(gaps) <= _VISIBLE * SIDE:
        return None
    return Boundaries(window, list(dict.fromkeys(map(window.place, points))), yours, expected)


def _member(value: Any, place: int, members: int) -> Any:
    if members == 1:
        return value
    return value[place] if isinstance(value, list) and len(value) == members else None


def _rows(value: Any) -> Rows:
    """A vector or a matrix as rows of ordinary numbers. Empty for anything else."""
    if not isinstance(value, list) or not value:
        return []
    rows = value if all(isinstance(row, list) for row in value) else [value]
    numbers = all(isinstance(x, int | float) and abs(x) < _LARGEST for row in rows for x in row)
    if not numbers or len({len(row) for row in rows}) > 1 or not rows[0]:
        return []
    return [[float(x) for x in row] for row in rows]


def _shape(rows: Rows) -> list[int]:
    return [len(row) for row in rows]
