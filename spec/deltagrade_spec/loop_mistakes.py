"""Known mistakes in the loops of any training: over the epochs, and over the rows."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from deltagrade_spec.judging import Array
from deltagrade_spec.models import Model
from deltagrade_spec.rules import Rule

Arguments = dict[str, Any]
Training = Callable[[Arguments], Any]
Slip = Callable[[Training, Arguments], Any]
"""What a wrong loop gives, from the right training and its arguments by name."""

_BY_ROW = ("X", "t", "T")


def _epochs(made: Callable[[int], int]) -> Slip:
    return lambda train, given: train(given | {"epochs": max(made(given["epochs"]), 0)})


def _rows(chosen: Callable[[Array], Any], by: str = "X") -> Slip:
    def slip(train: Training, given: Arguments) -> Any:
        rows = chosen(given[by if by in given else "X"])
        return train(given | {name: given[name][rows] for name in _BY_ROW if name in given})

    return slip


def _loops_swapped(train: Training, given: Arguments) -> Any:
    return _rows(lambda X: np.arange(len(X)).repeat(given["epochs"]))(train, given | {"epochs": 1})


def _slowing(share: Callable[[int], float]) -> Slip:
    def slip(train: Training, given: Arguments) -> Any:
        name, weights = next(iter(given.items()))
        for done in range(given["epochs"]):
            weights = train(given | {name: weights, "eta": given["eta"] * share(done), "epochs": 1})
        return weights

    return slip


_CHECK_EPOCHS = "Check where your count of epochs starts and stops."
EPOCH_SLIPS = (
    "one-epoch-short",
    "one-epoch-extra",
    "zero-epochs-mishandled",
    "loops-swapped",
    "rate-dies-away",
)
ROW_SLIPS = ("first-row-skipped", "last-row-skipped", "update-outside-row-loop", "rows-reordered")
_SLIPS: dict[str, tuple[str, list[Slip]]] = {
    "one-epoch-short": (
        f"You make one pass fewer than asked for. {_CHECK_EPOCHS}",
        [_epochs(lambda n: n - 1)],
    ),
    "one-epoch-extra": (
        f"You make one pass more than asked for. {_CHECK_EPOCHS}",
        [_epochs(lambda n: n + 1)],
    ),
    "zero-epochs-mishandled": (
        "You make a pass even when none is asked for. With 0 epochs, nothing is learned.",
        [_epochs(lambda n: n or 1)],
    ),
    "first-row-skipped": (
        "The first row never gets its turn. Rows are counted from 0.",
        [_rows(lambda X: np.s_[1:])],
    ),
    "last-row-skipped": (
        "The last row never gets its turn. Check where your loop over the rows stops.",
        [_rows(lambda X: np.s_[:-1])],
    ),
    "update-outside-row-loop": (
        "Only the last row of each epoch changes your weights. Look at the indentation: the update belongs "
        "inside the loop over the rows.",
        [_rows(lambda X: np.s_[-1:])],
    ),
    "rows-reordered": (
        "You take the rows in another order, or drop those that repeat. Each has its turn, in the order given.",
        [
            _rows(lambda X: np.s_[::-1]),
            _rows(lambda X: np.lexsort(X.T[::-1])),
            _rows(lambda X: np.unique(X, axis=0, return_index=True)[1]),
            _rows(lambda t: np.argsort(t.reshape(len(t), -1)[:, 0], kind="stable"), by="t"),
        ],
    ),
    "loops-swapped": (
        "You repeat each row for all the epochs before going on to the next. An epoch is one turn for every "
        "row, so the loop over the rows belongs inside the loop over the epochs.",
        [_loops_swapped],
    ),
    "rate-dies-away": (
        "Your rate shrinks from one epoch to the next. Here it stays as it is given.",
        [
            _slowing(lambda done: 1 / (1 + done)),
            _slowing(lambda done: 0.99**done),
            _slowing(lambda done: 0.9**done),
        ],
    ),
}


def add_loop_mistakes(
    rule: Rule, role: str, names: Collection[str] = EPOCH_SLIPS + ROW_SLIPS, **methods: Callable[..., Any]
) -> None:
    """Declares these mistakes for a role whose parameters are named `X`, `t` or `T`, `eta` and `epochs`.

    Where right steps differ among themselves, `methods` give the one that the loops go round.
    """
    parameters, right = list(rule.model.roles()[role].parameters), getattr(rule.model, role)

    def form(slip: Slip) -> dict[str, Callable[..., Any]]:
        def method(model: Model, *args: Any) -> Any:
            return slip(lambda given: right(model, *given.values()), dict(zip(parameters, args, strict=True)))

        return {**methods, role: method}

    for name in names:
        explanation, slips = _SLIPS[name]
        rule.mistake(name, explanation, *map(form, slips))
