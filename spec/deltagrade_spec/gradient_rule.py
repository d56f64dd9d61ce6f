"""A whole rule from one formula: sympy differentiates the loss, and the laws follow."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import sympy
from hypothesis import reject
from hypothesis import strategies as st

from deltagrade_reference.units import net_input, with_bias
from deltagrade_spec.gradient_unit import (
    Curve,
    GradientUnit,
    batches,
    declare_mistakes,
    declare_variants,
    share,
)
from deltagrade_spec.gradients import Expression, UnitLoss
from deltagrade_spec.judging import Array, Case, Miss, as_array, call, show
from deltagrade_spec.rules import Rule
from deltagrade_spec.strategies import Sample, arrays_of, decimals, grains, inputs, rates, samples_near

Choices = Mapping[str, str]

# Within this, a textbook's formula loses no digits, and the usual guards against log(0) are idle.
LARGEST_NET_INPUT = 4.0
# The descent law speaks of steps that move no net input further than this.
REACH = 1.0
SMALL_RATES = (0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002, 0.001)


def rule_from_loss(
    name: str,
    loss: Callable[[Expression, Expression], Expression],
    *,
    output: Callable[[Expression], Expression] = lambda a: a,
    targets: Sequence[float] = (0, 1),
) -> Rule:
    """The laws, usual mistakes and fair variants of one unit that descends `loss`.

    `loss(a, t)` is one row's loss in sympy, from its net input and its target. `output(a)` is the unit's
    activation, and `targets` are the values that a target can have.
    """
    a, t = sympy.symbols("a t", real=True)
    formulas = {"loss": (sympy.sympify(loss(a, t)), [a, t]), "output": (sympy.sympify(output(a)), [a])}
    curves: dict[str, Curve] = {}
    for key, (formula, symbols) in formulas.items():
        if formula.free_symbols - set(symbols) or a not in formula.free_symbols:
            raise ValueError(
                f"The {key} must depend on the net input, and on no symbol of its own: {formula}"
            )
        curves[key], curves[f"{key}_slope"] = _curve(formula, symbols), _curve(formula.diff(a), symbols)
    if len(set(targets)) < 2:
        raise ValueError("`targets` needs at least two different values.")
    model = type("GradientUnit", (GradientUnit,), {"curves": curves})
    conventions = {"batch": ("sum", "mean"), "update": ("batch", "online"), "start": ("given", "zero")}
    rule = Rule(name, model, conventions)
    _declare_laws(rule, UnitLoss(loss), curves, tuple(map(float, targets)))
    declare_mistakes(rule, curves, (min(targets), max(targets)))
    declare_variants(rule, curves)
    return rule


def _curve(formula: Expression, symbols: list[Expression]) -> Curve:
    return np.vectorize(sympy.lambdify(symbols, formula, "math", docstring_limit=0), otypes=[float])


@st.composite
def moderate_samples(draw: st.DrawFn, targets: tuple[float, ...], max_rows: int) -> Sample:
    """Samples with no net input beyond LARGEST_NET_INPUT."""
    n, rows, grain = draw(st.integers(1, 6)), draw(st.integers(1, max_rows)), draw(grains)
    w, X = draw(decimals(n + 1, grain, 1.0)), inputs(draw, (rows, n), grain)
    while np.abs(net_input(w, X)).max() > LARGEST_NET_INPUT:
        w = w / 2
    return Sample(w, X, draw(arrays_of(targets, rows)))


def descends(reply: Any, *, w: Array, rows: Array, slope: Array, bend: Array, reach: float) -> None:
    """While no net input moves beyond `reach`, the loss lies under the parabola of `slope` and `bend`."""
    change = as_array(reply, w.shape) - w
    if slope @ change >= 0:
        raise Miss(f"changed the weights by {show(change)}, which does not lower the loss")
    if np.abs(rows @ change).max() > reach or slope @ change + bend @ (rows @ change) ** 2 / 2 >= 0:
        raise Miss(f"changed the weights by {show(change)}, which is too far to be sure of lowering the loss")


def _declare_laws(
    rule: Rule, loss: UnitLoss, curves: Mapping[str, Curve], targets: tuple[float, ...]
) -> None:
    samples = moderate_samples(targets, 6)

    def smooth(a: Array | float, t: Array | float) -> bool:
        left, right = (curves["loss_slope"](a + nudge, t) for nudge in (-1e-5, 1e-5))
        return bool(np.all(np.abs(left - right) <= 1e-3 * (1 + np.abs(left))))

    def gradient(w: Array, X: Array, t: Array, conventions: Choices) -> Array:
        """Only where every right answer agrees: not at a corner of the loss, nor far out."""
        a = net_input(w, X)
        if np.abs(a).max() > 2 * LARGEST_NET_INPUT or not smooth(a, t):
            reject()
        return loss.gradient(w, X, t) * share(conventions, len(X))

    @rule.law("output", samples)
    def output_is_the_formula(sample: Sample) -> Case:
        """The output of each row is the activation function of its net input."""
        return call("output", sample.w, sample.X).returns(curves["output"](net_input(sample.w, sample.X)))

    @rule.law("loss", samples)
    def loss_is_the_formula(sample: Sample, conventions: Choices) -> Case:
        """The loss is the assignment's formula, taken over all the rows."""
        return call("loss", *sample).returns(loss.value(*sample) * share(conventions, len(sample.X)))

    @rule.law("gradient", samples, count=90)
    def gradient_is_the_slope(sample: Sample, conventions: Choices) -> Case:
        """The gradient holds the slope of the loss along each weight."""
        return call("gradient", *sample).returns(gradient(*sample, conventions))

    @rule.law("step", st.tuples(samples, rates), count=90)
    def step_follows_the_gradient(drawn: tuple[Sample, float], conventions: Choices) -> Case:
        """One step moves the weights by −η times the gradient of the loss."""
        sample, eta = drawn
        return call("step", *sample, eta).returns(sample.w - eta * gradient(*sample, conventions))

    @rule.law("step", samples, count=40)
    def step_goes_downhill(sample: Sample, conventions: Choices) -> Case:
        """A small step lowers the loss."""
        w, X, t = sample
        slope, rows, nearby = gradient(w, X, t, conventions), with_bias(X), np.linspace(-REACH, REACH, 41)
        slopes = curves["loss_slope"](net_input(w, X)[:, None] + nearby, t[:, None])
        bend = 1.1 * np.abs(np.diff(slopes) / np.diff(nearby)).max(axis=1) * share(conventions, len(X))
        shift = rows @ slope
        safe = [
            eta
            for eta in SMALL_RATES
            if eta * np.abs(shift).max() <= REACH / 2 and eta * bend @ shift**2 <= slope @ slope
        ]
        if not safe or np.abs(slope).max() < 0.01:
            reject()
        return call("step", w, X, t, safe[0]).satisfies(
            descends, w=w, rows=rows, slope=slope, bend=bend, reach=REACH
        )

    @rule.law("online_step", st.tuples(moderate_samples(targets, 1), rates), count=90)
    def online_step_follows_the_gradient(drawn: tuple[Sample, float], conventions: Choices) -> Case:
        """One step moves the weights by −η times the gradient of that row's loss."""
        (w, X, t), eta = drawn
        return call("online_step", w, X[0], float(t[0]), eta).returns(
            w - eta * gradient(w, X, t, conventions)
        )

    runs = st.tuples(
        moderate_samples(targets, 4), st.sampled_from(SMALL_RATES[2:6]), st.sampled_from([1, 2, 0, 3, 5])
    )
    safe = [target for target in targets if smooth(0.0, target)] or targets
    # Still moving at the end, which exposes a cap on the epochs or a stop at a small change.
    moving = samples_near([0.3, -0.4], [[0.5], [-1.0]], np.resize(safe, 2))
    long_runs = st.tuples(moving, st.just(0.001), st.integers(120, 125))
    no_epochs = st.tuples(moving, st.just(0.1), st.just(0))

    @rule.law("train", runs, examples=[long_runs, no_epochs], count=59)
    def training_equals_its_steps(drawn: tuple[Sample, float, int], conventions: Choices) -> Case:
        """Training takes the gradient steps of exactly the given number of epochs."""
        (w, X, t), eta, epochs = drawn
        w = start = w if conventions["start"] == "given" else np.zeros_like(w)
        for _ in range(epochs):
            for rows in batches(conventions, len(X)):
                w = w - eta * gradient(w, X[rows], t[rows], conventions)
        return call("train", start, X, t, eta, epochs).returns(w)
