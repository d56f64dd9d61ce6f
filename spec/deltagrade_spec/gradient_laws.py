"""The laws of a unit that descends a loss, on cases where every right answer agrees."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from hypothesis import reject
from hypothesis import strategies as st

from deltagrade_reference.units import with_bias
from deltagrade_spec.conventions import start_from
from deltagrade_spec.edges import MANY, SMALL, SOME, Edge, beside, edge, times, with_rates
from deltagrade_spec.gradient_curves import Curve
from deltagrade_spec.gradient_unit import GradientUnit, batches
from deltagrade_spec.judging import Array, Case, Miss, as_array, call, show
from deltagrade_spec.rules import Rule
from deltagrade_spec.strategies import arrays_of, decimals, grains, inputs, near, rates

Choices = Mapping[str, str]
Problem = tuple[Any, ...]
"""The weights, the rows and their targets, and then the penalty's strength if the loss has a penalty."""

# Within this, a textbook's formula loses no digits, and the usual guards against log(0) are idle.
LARGEST_NET_INPUT = 4.0
# The descent law speaks of steps that move no net input further than this.
REACH = 1.0
SMALL_RATES = (0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)
# Newton's step magnifies rounding by about this, and must still leave a right answer within the tolerance.
WORST_CONDITION = 100.0


@dataclass(frozen=True)
class Problems:
    """What a rule's cases are drawn from."""

    outputs: tuple[int, ...]
    """How many outputs a layer may have. It is empty for one unit."""
    targets: tuple[float, ...]
    """The values of a target. It is empty if each row of targets is one-hot."""
    strengths: tuple[float, ...]
    """It is empty without a penalty."""

    def moderate(self, rows: tuple[int, int], most_inputs: int = 6) -> st.SearchStrategy[Problem]:
        """Problems with no net input beyond LARGEST_NET_INPUT."""

        @st.composite
        def problems(draw: st.DrawFn) -> Problem:
            n, count, grain = draw(st.integers(1, most_inputs)), draw(st.integers(*rows)), draw(grains)
            layer = self._layer(draw)
            # A penalty does not show on a weight of zero, and may have a corner there.
            w = draw(decimals((*layer, n + 1), grain, 1.0, zero=not self.strengths))
            X = inputs(draw, (count, n), grain)
            while np.abs(with_bias(X) @ w.T).max() > LARGEST_NET_INPUT:
                w = w / 2
            return w, X, self._targets(draw, count, layer), *self._strength(draw)

        return problems()

    def edges(self, rows: int = 4) -> list[Edge]:
        """Problems with large or small numbers, and with many rows unless `rows` is 1."""
        few = self.moderate((rows, rows), 3).filter(
            lambda problem: problem[0][..., 1:].all() and problem[1].all()
        )
        many = [self.moderate((count, count + 4), 2) for count in (SOME, MANY) if rows > 1]
        return [
            *edge("large", few.map(partial(_traded, 1e4)), few.map(partial(_traded, 1e-4))),
            *edge("small", few.map(lambda problem: (times(problem[0], SMALL), *problem[1:]))),
            *edge("rows", *many),
        ]

    def unsettled(self, targets: list[float]) -> st.SearchStrategy[Problem]:
        """Problems that are still moving after a long run, which exposes a cap on the epochs or an early stop."""

        @st.composite
        def problems(draw: st.DrawFn) -> Problem:
            layer = self._layer(draw)
            w, X = draw(near(np.resize([0.3, -0.4], (*layer, 2)))), draw(near([[0.5], [-1.0]]))
            t = self._targets(draw, 2, layer) if layer else np.resize(targets, 2)
            return w, X, t, *self._strength(draw)

        return problems()

    def _layer(self, draw: st.DrawFn) -> tuple[int, ...]:
        return (draw(st.sampled_from(self.outputs)),) if self.outputs else ()

    def _targets(self, draw: st.DrawFn, rows: int, layer: tuple[int, ...]) -> Array:
        if self.targets:
            return draw(arrays_of(self.targets, (rows, *layer)))
        classes = draw(arrays_of(tuple(range(*layer)), rows))
        return np.eye(layer[0]).take(classes.astype(int), axis=0)

    def _strength(self, draw: st.DrawFn) -> tuple[float, ...]:
        return (draw(st.sampled_from(self.strengths)),) if self.strengths else ()


def _traded(factor: float, problem: Problem) -> Problem:
    """The inputs multiplied by a factor and their weights divided by it, which changes no net input."""
    w, X, *rest = problem
    return np.concatenate([w[..., :1], times(w[..., 1:], 1 / factor)], axis=-1), times(X, factor), *rest


def descends(reply: Any, *, w: Array, rows: Array, slope: Array, bend: Array, reach: float) -> None:
    """While no net input moves beyond `reach`, the loss lies under the parabola of `slope` and `bend`."""
    change = as_array(reply, w.shape) - w
    if slope @ change >= 0:
        raise Miss(f"changed the weights by {show(change)}, which does not lower the loss")
    if np.abs(rows @ change).max() > reach or slope @ change + bend @ (rows @ change) ** 2 / 2 >= 0:
        raise Miss(f"changed the weights by {show(change)}, which is too far to be sure of lowering the loss")


def _continuous(curve: Curve, at: Array, *rest: Array) -> bool:
    # Each output gets another nudge, since a corner may lie where two of them are a fixed distance apart.
    nudge = 1e-5 * np.arange(1, at[0].size + 1)
    left, right = curve(at - nudge, *rest), curve(at + nudge, *rest)
    return bool(np.all(np.abs(left - right) <= 1e-3 * (1 + np.abs(left))))


def _gradient(unit: GradientUnit, w: Array, X: Array, t: Array, *lam: float) -> Array:
    """Only where every right answer agrees: not at a corner of the loss, nor far out."""
    a = unit.net(w, X)
    if np.abs(a).max() > 2 * LARGEST_NET_INPUT or not _continuous(unit.curves.loss_slope, a, t):
        reject()
    if lam and not _continuous(unit.curves.penalty_slope, w.ravel()):
        reject()
    return unit.gradient(w, X, t, *lam)


def _hessian(unit: GradientUnit, w: Array, X: Array, t: Array, *lam: float) -> Array:
    """Only where the gradient has no corner either."""
    _gradient(unit, w, X, t, *lam)
    if not _continuous(unit.curves.loss_bend, unit.net(w, X), t):
        reject()
    if lam and not _continuous(unit.curves.penalty_bend, w.ravel()):
        reject()
    return unit.hessian(w, X, t, *lam)


def _steepest_bends(slope: Callable[[Array], Array], at: Array) -> Array:
    """For each place, a little more than the greatest second derivative within REACH of it."""
    nearby = np.linspace(-REACH, REACH, 41)
    return np.asarray(1.1 * np.abs(np.diff(slope(at[:, None] + nearby)) / np.diff(nearby)).max(axis=1))


def _downhill_case(unit: GradientUnit, w: Array, X: Array, t: Array, *lam: float) -> Case:
    slope, rows = _gradient(unit, w, X, t, *lam), with_bias(X)
    bend = _steepest_bends(lambda a: unit.curves.loss_slope(a, t[:, None]), unit.net(w, X))
    bend *= unit.share(len(X))
    if lam:  # Each weight's penalty is like the loss of one more row, whose net input is that weight.
        rows = np.vstack([rows, np.eye(len(w))])
        bend = np.append(bend, unit.penalties(_steepest_bends(unit.curves.penalty_slope, w), len(X), *lam))
    shift = rows @ slope
    safe = [
        eta
        for eta in SMALL_RATES
        if eta * np.abs(shift).max() <= REACH / 2 and eta * bend @ shift**2 <= slope @ slope
    ]
    if not safe or np.abs(slope).max() < 0.01:
        reject()
    return call("step", w, X, t, safe[0], *lam).satisfies(
        descends, w=w, rows=rows, slope=slope, bend=bend, reach=REACH
    )


def declare_laws(rule: Rule, unit: type[GradientUnit], problems: Problems) -> None:
    """Adds the laws of each of the unit's roles."""
    samples = problems.moderate(rows=(1, 6))
    edges = problems.edges()
    many_rows = [each for each in edges if each.kind == "rows"]
    # A strength that is always the same can stand in the handout's formula, and need not be passed.
    law = partial(rule.law, optional=("lam",) if len(problems.strengths) == 1 else ())

    @law("output", samples, examples=edges, count=50)
    def output_is_the_formula(problem: Problem, conventions: Choices) -> Case:
        """The output of each row is the activation function of its net input."""
        return call("output", *problem[:2]).returns(unit(conventions).output(*problem[:2]))

    @law("loss", samples, examples=many_rows, count=50)
    def loss_is_the_formula(problem: Problem, conventions: Choices) -> Case:
        """The loss is the assignment's formula, taken over all the rows."""
        return call("loss", *problem).returns(unit(conventions).loss(*problem))

    @law("gradient", samples, examples=edges, count=75)
    def gradient_is_the_slope(problem: Problem, conventions: Choices) -> Case:
        """The gradient holds the slope of the loss along each weight."""
        return call("gradient", *problem).returns(_gradient(unit(conventions), *problem))

    @law("hessian", problems.moderate(rows=(1, 6), most_inputs=4), examples=many_rows[:1])
    def hessian_is_the_curvature(problem: Problem, conventions: Choices) -> Case:
        """The Hessian holds the second derivative of the loss for each pair of weights."""
        return call("hessian", *problem).returns(_hessian(unit(conventions), *problem))

    @law("step", st.tuples(samples, rates), examples=with_rates(edges), count=75)
    def step_follows_the_gradient(drawn: tuple[Problem, float], conventions: Choices) -> Case:
        """One step moves the weights by −η times the gradient of the loss."""
        (w, X, t, *lam), eta = drawn
        return call("step", w, X, t, eta, *lam).returns(w - eta * _gradient(unit(conventions), w, X, t, *lam))

    if not problems.outputs:  # The bound is for a loss that depends on one net input in each row.

        @law("step", samples, count=40)
        def step_goes_downhill(problem: Problem, conventions: Choices) -> Case:
            """A small step lowers the loss."""
            return _downhill_case(unit(conventions), *problem)

    @law("newton_step", problems.moderate(rows=(4, 8), most_inputs=3), examples=many_rows[:1])
    def newton_step_solves_for_the_gradient(problem: Problem, conventions: Choices) -> Case:
        """Newton's step moves the weights by minus the inverse of the Hessian times the gradient."""
        if not np.linalg.cond(_hessian(unit(conventions), *problem)) < WORST_CONDITION:
            reject()
        return call("newton_step", *problem).returns(unit(conventions).newton_step(*problem))

    @law(
        "online_step",
        st.tuples(problems.moderate(rows=(1, 1)), rates),
        examples=with_rates(problems.edges(rows=1)),
        count=75,
    )
    def online_step_follows_the_gradient(drawn: tuple[Problem, float], conventions: Choices) -> Case:
        """One step moves the weights by −η times the gradient of that row's loss."""
        (w, X, t, *lam), eta = drawn
        due = w - eta * _gradient(unit(conventions), w, X, t, *lam)
        return call("online_step", w, X[0], t[0] if problems.outputs else float(t[0]), eta, *lam).returns(due)

    runs = st.tuples(
        problems.moderate(rows=(1, 4)), st.sampled_from(SMALL_RATES[2:6]), st.sampled_from([1, 2, 0, 3, 5])
    )
    moving = problems.unsettled(_smooth_targets(unit, problems))
    long_runs = st.tuples(moving, st.just(0.001), st.integers(120, 125))
    no_epochs = st.tuples(moving, st.just(0.1), st.just(0))
    far_runs = [*beside(many_rows[:1], 0.002, 1), *beside(edges[1:3], SMALL, 2)]

    @law("train", runs, examples=[no_epochs, *edge("epochs", long_runs), *far_runs], count=45)
    def training_equals_its_steps(drawn: tuple[Problem, float, int], conventions: Choices) -> Case:
        """Training takes the gradient steps of exactly the given number of epochs."""
        (w, X, t, *lam), eta, epochs = drawn
        w = start = start_from(w, conventions)
        for _ in range(epochs):
            for rows in batches(conventions, len(X)):
                w = w - eta * _gradient(unit(conventions), w, X[rows], t[rows], *lam)
        return call("train", start, X, t, eta, epochs, *lam).returns(w)


def _smooth_targets(unit: type[GradientUnit], problems: Problems) -> list[float]:
    """One unit's targets whose loss has no corner where the weights are zero, or else all of them."""
    slope, targets = unit.curves.loss_slope, () if problems.outputs else problems.targets
    return [each for each in targets if _continuous(slope, np.zeros(1), np.array([each]))] or list(targets)
