"""Recognising a result as a gradient, a Hessian or a gradient step, and the usual mistakes in each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, Literal

import numpy as np

from deltagrade.assignment.exercises.due_values import NotDue, due_from, is_real, leaves, with_leaves
from deltagrade.assignment.exercises.solution import Solution
from deltagrade_spec.judging import Array

NUDGE = 1e-4
MOST_NUMBERS = 90
"""A case with more real numbers is not used for differences, each of which takes two calls."""
CASES = 4

Case = tuple[dict[str, Any], Any]
"""Arguments, and what is due for them."""

MISTAKES = {
    "wrong-sign": "The size is right but the sign is not. The gradient points uphill, and a step down goes "
    "against it. Check each minus sign, and which of two terms you subtract from the other.",
    "sum-for-mean": "You are too large by a factor of the number of examples. The loss averages over them, "
    "so its derivative does too.",
    "mean-for-sum": "You are too small by a factor of the number of examples. The loss adds them up, so its "
    "derivative does too.",
    "factor-of-two": "You are out by a factor of 2. Differentiating a square brings down a 2, which a ½ in "
    "the loss would cancel.",
    "rate-left-out": "Your step ignores the learning rate, as if it were always 1.",
    "change-replaces-weights": "You return the change alone, so all that was learned is lost. The change is "
    "added to what you were given.",
}


@dataclass(frozen=True)
class Derivative:
    """Says that one leaf of a result is a derivative along one leaf of the arguments."""

    kind: Literal["gradient", "Hessian", "step"]
    result_leaf: int
    argument_leaf: int
    rate: str = ""


def find_derivatives(solution: Solution, loss: str, cases: Sequence[Case]) -> list[Derivative]:
    """The relations to the call `loss` that hold on each of a few cases, by central differences."""
    found: set[Derivative] | None = None
    usable = [case for case in cases if sum(map(np.size, filter(is_real, leaves(case[0])))) <= MOST_NUMBERS]
    for arguments, due in usable[len(usable) // 3 :][:CASES]:
        if found == set():
            break
        try:
            holding = set(_relations(solution, loss, arguments, due))
        except NotDue:
            continue
        found = holding if found is None else found & holding
    return sorted(found or (), key=lambda each: (each.result_leaf, each.argument_leaf, each.rate))


def _relations(solution: Solution, loss: str, arguments: dict[str, Any], due: Any) -> Iterator[Derivative]:
    results = [(place, np.ravel(leaf)) for place, leaf in enumerate(leaves(due)) if is_real(leaf)]
    rates = {name: value for name, value in arguments.items() if isinstance(value, float) and value}
    _losses(solution, loss, [arguments])
    for along, leaf in enumerate(leaves(arguments)):
        size = np.size(leaf)
        if not is_real(leaf) or not any(result.size in (size, size**2) for _, result in results):
            continue
        gradient = _gradient(solution, loss, arguments, along)
        for place, result in results:
            if _equal(result, gradient):
                yield Derivative("gradient", place, along)
            elif result.size == size:
                change = np.ravel(leaf) - result
                yield from (
                    Derivative("step", place, along, n) for n in rates if _equal(change, rates[n] * gradient)
                )
            elif result.size == size**2:
                moved = [
                    _gradient(solution, loss, each, along) for each in _nudged(arguments, along, 10 * NUDGE)
                ]
                if _equal(result, _differences(moved, 10 * NUDGE)):
                    yield Derivative("Hessian", place, along)


def _gradient(solution: Solution, loss: str, arguments: dict[str, Any], along: int) -> Array:
    return _differences(_losses(solution, loss, _nudged(arguments, along, NUDGE)), NUDGE)


def _differences(values: Sequence[Any], nudge: float) -> Array:
    return np.ravel(np.array(values[::2]) - np.array(values[1::2])) / (2 * nudge)


def _losses(solution: Solution, loss: str, cases: Sequence[dict[str, Any]]) -> list[float]:
    values = [due_from(reply) for reply in solution.run(loss, cases, with_tuples=True)]
    if not all(isinstance(value, int | float | np.ndarray) and np.size(value) == 1 for value in values):
        raise NotDue("the loss is not one number")
    return [float(np.ravel(value)[0]) for value in values]


def _nudged(arguments: dict[str, Any], along: int, nudge: float) -> list[dict[str, Any]]:
    """The arguments with each number of one leaf moved up, then down."""
    leaf = list(leaves(arguments))[along]
    steps = [sign * nudge * row.reshape(np.shape(leaf)) for row in np.eye(np.size(leaf)) for sign in (1, -1)]
    return [_replacing(arguments, {along: leaf + (step if step.ndim else float(step))}) for step in steps]


def _replacing(value: Any, new: dict[int, Any]) -> Any:
    places = count()
    return with_leaves(value, lambda leaf: new.get(next(places), leaf))


def _equal(one: Array, other: Array) -> bool:
    """Two vectors of zeros are equal by accident."""
    scale = np.abs(other).max()
    return one.size == other.size and scale > 1e-6 and bool(np.abs(one - other).max() <= 1e-3 * scale)


def usual_mistakes(
    derivatives: Sequence[Derivative], cases: Sequence[Case]
) -> Iterator[tuple[str, list[Any]]]:
    """Each form of each mistake in MISTAKES, with its replies to these cases."""

    def scaled(factor: Callable[[dict[str, Any]], float], *, keeps_start: bool = True) -> list[Any]:
        replies = []
        for arguments, due in cases:
            given, results, new = list(leaves(arguments)), list(leaves(due)), {}
            for each in derivatives:
                result = results[each.result_leaf]
                start = np.reshape(given[each.argument_leaf], np.shape(result)) if each.kind == "step" else 0
                new[each.result_leaf] = (result - start) * factor(arguments) + (start if keeps_start else 0)
            replies.append(_replacing(due, new))
        return replies

    for name, factor in (("wrong-sign", -1), ("factor-of-two", 2), ("factor-of-two", 0.5)):
        yield name, scaled(lambda arguments, factor=factor: factor)  # type: ignore[misc]
    for place in range(len(_lengths(cases[0][0]))):
        if all(len(_lengths(arguments)) > place for arguments, _ in cases):
            yield "sum-for-mean", scaled(lambda arguments, n=place: _lengths(arguments)[n])  # type: ignore[misc]
            yield "mean-for-sum", scaled(lambda arguments, n=place: 1 / _lengths(arguments)[n])  # type: ignore[misc]
    if rate := derivatives[0].rate:
        yield "rate-left-out", scaled(lambda arguments: 1 / (arguments[rate] or 1))
        yield "change-replaces-weights", scaled(lambda arguments: 1, keeps_start=False)


def _lengths(arguments: dict[str, Any]) -> list[int]:
    """What might be the number of examples: the axes of the first matrix, or else of the first array."""
    arrays = [leaf for leaf in leaves(arguments) if isinstance(leaf, np.ndarray) and leaf.size]
    return [length for array in sorted(arrays, key=lambda array: -array.ndim)[:2] for length in array.shape]
