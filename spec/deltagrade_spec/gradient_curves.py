"""A unit's loss, activation and penalty, and sympy's derivatives of them, as functions of arrays."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import sympy

from deltagrade_spec.gradients import Expression
from deltagrade_spec.judging import Array

Formula = Callable[..., Any]
"""A function from sympy's symbols, or lists of them, to an expression or a list of them."""
Curve = Callable[..., Array]
"""A formula, applied to each row."""


class Curves:
    """A slope is a first derivative, and a bend is a second. Each is worked out when it is first used.

    With several outputs, a row's net input and its target are vectors, and the loss's bend is a matrix.
    """

    def __init__(
        self, loss: Formula, output: Formula, penalty: Formula | None, outputs: tuple[int, ...]
    ) -> None:
        self.outputs, self.penalised = outputs, penalty is not None
        _check("loss", loss, "the net input", _symbols(outputs, "a", "t"))
        net = _symbols(outputs, "a")
        _check("output", output, "the net input", net, each=bool(outputs))
        self.linear = sympy.Array(output(*net)) == sympy.Array(*net)
        applied = _to_vectors if outputs else _to_numbers
        self.loss = applied(loss)
        self.loss_slope = applied(_derivative(loss))
        self.loss_bend = applied(_derivative(_derivative(loss)))
        self.output = applied(output)
        self.output_slope = applied(_own_slopes(output) if outputs else _derivative(output))
        if penalty:
            _check("penalty", penalty, "the weight", _symbols((), "w"))
            self.penalty = _to_numbers(penalty)
            self.penalty_slope = _to_numbers(_derivative(penalty))
            self.penalty_bend = _to_numbers(_derivative(_derivative(penalty)))


def _symbols(outputs: tuple[int, ...], *names: str) -> list[Any]:
    """A symbol for each name or, with several outputs, a list of them."""
    if outputs:
        return [list(sympy.symbols(f"{name}:{outputs[0]}", real=True)) for name in names]
    return [sympy.Symbol(name, real=True) for name in names]


def _check(name: str, formula: Formula, subject: str, arguments: list[Any], *, each: bool = False) -> None:
    result = sympy.Array(formula(*arguments))
    if result.shape != ((len(arguments[0]),) if each else ()):
        due = "a list with an expression for each output" if each else "one expression"
        raise ValueError(f"The {name} must be {due}: {result}")
    used = result.free_symbols
    if used - set(sympy.flatten(arguments)) or not used.intersection(sympy.flatten(arguments[:1])):
        raise ValueError(f"The {name} must depend on {subject}, and on no symbol of its own: {result}")


def _derivative(formula: Formula) -> Formula:
    """By the first argument. Cases avoid a formula's corners, so the spike that sympy puts there is dropped."""

    def by(expression: Expression, symbols: Any) -> Any:
        if isinstance(expression, list):
            return [by(part, symbols) for part in expression]
        if isinstance(symbols, list):
            return [by(expression, symbol) for symbol in symbols]
        return sympy.diff(expression, symbols).replace(sympy.DiracDelta, lambda *_: 0)

    return lambda first, *rest: by(formula(first, *rest), first)


def _own_slopes(output: Formula) -> Formula:
    """The slope of each output along its own net input."""
    return lambda a: list(map(sympy.diff, output(a), a))


def _to_numbers(formula: Formula) -> Curve:
    @cache
    def compiled(arguments: int) -> Curve:
        symbols = sympy.symbols(f"x:{arguments}", real=True)
        evaluate = sympy.lambdify(symbols, formula(*symbols), "math", docstring_limit=0)
        return np.vectorize(evaluate, otypes=[float])

    return lambda *arrays: compiled(len(arrays))(*arrays)


def _to_vectors(formula: Formula) -> Curve:
    @cache
    def compiled(arguments: int, size: int) -> tuple[Callable[..., list[float]], tuple[int, ...]]:
        vectors = _symbols((size,), *"at"[:arguments])
        result = np.array(formula(*vectors), dtype=object)
        flat = sympy.sympify(result.ravel().tolist())
        return sympy.lambdify(vectors, flat, "math", cse=True, docstring_limit=0), result.shape

    def curve(*arrays: Array) -> Array:
        evaluate, shape = compiled(len(arrays), arrays[0].shape[1])
        rows = zip(*(array.tolist() for array in arrays), strict=True)
        return np.array([evaluate(*row) for row in rows], dtype=float).reshape(-1, *shape)

    return curve
