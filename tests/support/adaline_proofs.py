"""Exact statements about Adaline, worked out by sympy with no rounding and no sampling."""

import sympy

from deltagrade_spec.adaline.laws import AND
from deltagrade_spec.adaline.model import squared_error
from deltagrade_spec.gradients import Expression

eta = sympy.Symbol("eta", positive=True)


def delta_rule_minus_gradient_step(inputs: int, rows: int) -> Expression:
    """η Xᵀ(t − Xw) − (−η ∂E/∂w) for symbolic data. The delta rule is gradient descent if this is zero."""
    w = sympy.Matrix(sympy.symbols(f"w:{inputs + 1}"))
    X = sympy.Matrix(rows, inputs + 1, lambda row, column: sympy.Symbol(f"x{row}_{column}") if column else 1)
    t = sympy.Matrix(sympy.symbols(f"t:{rows}"))
    error = sum(map(squared_error.formula, X * w, t))
    return (eta * X.T * (t - X * w) + eta * sympy.Matrix([error]).jacobian(w).T).expand()


def _and_gradients() -> tuple[Expression, list[Expression]]:
    error, weights, x, t = squared_error.symbolic(2)
    rows = [
        dict(zip([*x, t], map(int, [*row, target]), strict=True))
        for row, target in zip(AND.X, AND.t, strict=True)
    ]
    return sympy.Matrix(weights), [sympy.Matrix([error.subs(row)]).jacobian(weights).T for row in rows]


def and_steps(
    start: list[Expression], rate: Expression, order: tuple[int, ...] = (0, 1, 2, 3)
) -> list[Expression]:
    """The weights after each step of one online epoch on AND."""
    w, gradients = _and_gradients()
    steps = [sympy.Matrix(start)]
    for row in order:
        slope = gradients[row].subs(dict(zip(w, steps[-1], strict=True)), simultaneous=True)
        steps.append((steps[-1] - rate * slope).expand())
    return steps[1:]


def and_batch_fixed_point() -> list[Expression]:
    """The weights at which the batch gradient on AND is zero."""
    w, gradients = _and_gradients()
    return _only_solution(sum(gradients, sympy.zeros(3, 1)), w)


def and_online_fixed_point(rate: Expression = eta, order: tuple[int, ...] = (0, 1, 2, 3)) -> list[Expression]:
    """The weights that one online epoch brings back to themselves."""
    w, _ = _and_gradients()
    return _only_solution(and_steps(list(w), rate, order)[-1] - w, w)


def _only_solution(equations: Expression, unknowns: Expression) -> list[Expression]:
    (solution,) = sympy.linsolve(list(equations), list(unknowns))
    return [sympy.cancel(value) for value in solution]
