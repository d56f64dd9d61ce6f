"""Gradients come from here, differentiated by sympy from an error formula and never typed in."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sympy

from deltagrade_reference.units import with_bias
from deltagrade_spec.judging import Array

Expression = Any

MOST_SYMBOLS = 8
"""With more inputs than this, differentiating for each weight apart is too slow."""


def differentiate(
    error: Expression, weights: Sequence[Expression], others: Sequence[Expression]
) -> Callable[..., Array]:
    """∂error/∂weights, as a function of the values of `weights` and then of `others`."""
    slopes = [sympy.diff(error, weight) for weight in weights]
    evaluate = sympy.lambdify([*weights, *others], slopes, "math", cse=True, docstring_limit=0)
    return lambda *values: np.array(evaluate(*values), dtype=float)


class UnitLoss:
    """The error of one unit on one example, as a formula in its linear output `a` and the target `t`."""

    def __init__(self, formula: Callable[[Expression, Expression], Expression]) -> None:
        self.formula = formula
        self._gradients: dict[int, Callable[..., Array]] = {}
        a, t = sympy.symbols("a t", real=True)
        self._value = sympy.lambdify([a, t], formula(a, t), "math", docstring_limit=0)

    def symbolic(self, inputs: int) -> tuple[Expression, list[Expression], list[Expression], Expression]:
        """The error in terms of the weights, the inputs and the target, and those symbols."""
        w, x = (
            list(sympy.symbols(f"w:{inputs + 1}", real=True)),
            list(sympy.symbols(f"x:{inputs}", real=True)),
        )
        t = sympy.Symbol("t", real=True)
        a = w[0] + sum(weight * value for weight, value in zip(w[1:], x, strict=True))
        return self.formula(a, t), w, x, t

    def value(self, w: Array, X: Array, t: Array) -> float:
        """The error summed over the rows."""
        return float(sum(map(self._value, w[0] + X @ w[1:], t)))

    def gradient(self, w: Array, X: Array, t: Array | float) -> Array:
        """∂E/∂w for one row, or summed over several."""
        n = len(w) - 1
        if n > MOST_SYMBOLS:  # The slope along a lone bias is ∂E/∂a, and ∂a/∂w is the row.
            rows = with_bias(np.atleast_2d(X))
            pairs = zip(rows @ w, np.atleast_1d(t), strict=True)
            return np.asarray([self.gradient(np.array([a]), np.zeros(0), y)[0] for a, y in pairs] @ rows)
        if n not in self._gradients:
            error, weights, x, target = self.symbolic(n)
            self._gradients[n] = differentiate(error, weights, [*x, target])
        examples = zip(np.atleast_2d(X).tolist(), np.atleast_1d(t).tolist(), strict=True)
        return sum((self._gradients[n](*w.tolist(), *x, target) for x, target in examples), np.zeros(n + 1))
