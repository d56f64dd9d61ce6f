"""Calling the trainers that the notebook defines and never gets to run."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, product
from typing import Any

import numpy as np

from deltagrade.freeform.guest.fake_inputs import FakeInputs
from deltagrade.freeform.guest.hints import role_of
from deltagrade.freeform.guest.outline import Loop

MAX_ATTEMPTS = 60
MAX_LENT = 3
_LENT = ("weights", "bias", "rows", "targets", "count")


def attempts(namespace: dict[str, Any], loop: Loop, stagehand: FakeInputs) -> Iterator[Callable[[], Any]]:
    """Likely ways of calling a function or a method, likeliest first."""
    cls, name = loop.cls, loop.function
    owner = namespace.get(cls or name)
    function = getattr(owner, name, None) if cls else owner
    if not callable(owner) or not callable(function):
        return
    building = _menus(owner, stagehand) if cls else []
    calling = [] if name == "__init__" else _menus(function, stagehand, one_row=loop.is_single)[bool(cls) :]
    menus = [*building, *calling]
    picks = sorted(islice(product(*(range(len(menu)) for menu in menus)), 5000), key=sum)

    def attempt(pick: tuple[int, ...]) -> Any:
        values = [menu[place]() for menu, place in zip(menus, pick, strict=True)]
        if not cls:
            return _call(owner, values, loop.needs)
        made = _call(owner, values[: len(building)], loop.needs)
        return made if name == "__init__" else _call(getattr(made, name), values[len(building) :], loop.needs)

    def with_globals(pick: tuple[int, ...], lent: int = 0) -> Any:
        """Globals that were lost with the data are made up as arguments are."""
        try:
            return attempt(pick)
        except NameError as error:
            lost = stagehand.lost(error)
            if lent == MAX_LENT or role_of(lost) not in _LENT:
                raise
        for make in _kinds(stagehand)[role_of(lost)][:2]:
            namespace[lost] = make()
            with suppress(Exception):
                return with_globals(pick, lent + 1)
        del namespace[lost]

    for pick in picks[:MAX_ATTEMPTS]:
        yield partial(with_globals, pick)


def _call(function: Callable[..., Any], values: list[Any], settings: dict[str, object]) -> Any:
    if not settings:
        return function(*values)
    signature = inspect.signature(function)
    given = signature.bind(*values)
    given.arguments.update({name: settings[name] for name in signature.parameters if name in settings})
    return function(*given.args, **given.kwargs)


def _kinds(stagehand: FakeInputs) -> dict[str, list[Callable[[], Any]]]:
    width = stagehand.width
    return {
        "rows": [
            stagehand.rows,
            lambda: stagehand.rows().tolist(),
            lambda: stagehand.rows().T,
            stagehand.table,
            lambda: stagehand.rows()[0],
        ],
        "targets": [stagehand.labels, lambda: stagehand.labels()[:, None], lambda: 1],
        "table": [
            stagehand.rows,
            stagehand.table,
            lambda: list(zip(stagehand.rows(), stagehand.labels(), strict=True)),
        ],
        "weights": [lambda: np.full(width, 0.1), lambda: np.full(width + 1, 0.1), lambda: 0.1],
        "count": [lambda: width, lambda: width + 1],
        "units": [lambda: 2],
        "epochs": [lambda: 3],
        "rate": [lambda: 0.1, lambda: width],
        "tolerance": [lambda: 1e-6],
        "bias": [lambda: 0.1],
    }


def _menus(
    function: Callable[..., Any], stagehand: FakeInputs, *, one_row: bool = False
) -> list[list[Callable[[], Any]]]:
    width, kinds = stagehand.width, _kinds(stagehand)
    if one_row:
        for role in ("rows", "targets"):
            kinds[role].insert(0, kinds[role].pop())
    anything = [lambda: 0.1, lambda: width, stagehand.rows, stagehand.labels]
    anything[2:] = [lambda: stagehand.rows()[0], lambda: 1] if one_row else anything[2:]
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return []
    return [
        kinds.get(role_of(parameter.name), anything)
        for parameter in parameters
        if parameter.default is parameter.empty and parameter.kind is parameter.POSITIONAL_OR_KEYWORD
    ]
