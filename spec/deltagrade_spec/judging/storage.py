"""Cases as JSON-ready data, and back. A stored judge is its source, so a deck outlives upgrades."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from deltagrade_spec import judging
from deltagrade_spec.judging.cases import Call, Case, Judge
from deltagrade_spec.judging.comparing import expect
from deltagrade_spec.judging.values import Table

_CONTAINERS: dict[str, Any] = {
    "tuple": tuple,
    "list": list,
    "set": set,
    "frozenset": frozenset,
    "items": dict,
}


def pack(value: Any) -> Any:
    """A float array becomes a nested list. Everything else that JSON lacks is tagged."""
    if isinstance(value, np.ndarray):
        if value.dtype.kind == "f" and value.size:
            return value.tolist()
        return {"array": pack(value.ravel().tolist()), "shape": list(value.shape), "dtype": value.dtype.str}
    if isinstance(value, np.generic):
        return pack(value.item())
    if isinstance(value, Table):
        return {"table": pack([list(value), value.rows, value.columns])}
    if isinstance(value, set | frozenset):
        members = sorted(map(pack, value), key=repr)
        return {"set" if isinstance(value, set) else "frozenset": members}
    if isinstance(value, complex):
        return {"complex": [value.real, value.imag]}
    if isinstance(value, list | tuple):
        return {"tuple" if isinstance(value, tuple) else "list": [pack(part) for part in value]}
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {"dict": {key: pack(part) for key, part in value.items()}}
    if isinstance(value, dict):  # JSON would turn its keys into text.
        return {"items": [pack(pair) for pair in value.items()]}
    if value is None or isinstance(value, str | int | float):
        return value
    raise TypeError(f"A case holds plain data only, not {type(value).__name__}.")


def unpack(stored: Any) -> Any:
    """The value that `pack` stored."""
    if isinstance(stored, list):
        return np.array(stored, dtype=float)
    if not isinstance(stored, dict):
        return stored
    if "array" in stored:
        values = stored["array"]
        values = unpack(values) if isinstance(values, dict) else values
        return np.array(values, dtype=stored["dtype"]).reshape(stored["shape"])
    if "dict" in stored:
        return {key: unpack(part) for key, part in stored["dict"].items()}
    if "table" in stored:
        return Table(*unpack(stored["table"]))
    if "complex" in stored:
        return complex(*stored["complex"])
    ((kind, parts),) = stored.items()
    return _CONTAINERS[kind](map(unpack, parts))


def pack_case(case: Case, name_of: Callable[[Judge], str]) -> list[Any]:
    """A case as JSON data, with its judge under the name that `name_of` gives."""
    calls = [[call.role, *_pack_arguments(call.args, keep_same=case.edge == "same")] for call in case.calls]
    data = {key: pack(value) for key, value in case.data.items()}
    return [calls, data, None if case.judge is expect else name_of(case.judge)]


def unpack_case(stored: list[Any], sources: dict[str, str]) -> Case:
    """The case that `pack_case` stored. `sources` holds each judge's code by name."""
    calls, data, name = stored
    return Case(
        tuple(Call(role, _unpack_arguments(args)) for role, *args in calls),
        expect if name is None else _compiled(name, sources[name]),
        {key: unpack(value) for key, value in data.items()},
    )


def _pack_arguments(args: tuple[Any, ...], *, keep_same: bool) -> list[Any]:
    """With `keep_same`, an array that is passed twice is stored the second time as its first place."""
    firsts = [next(place for place, other in enumerate(args) if other is arg) for arg in args]
    return [
        {"same": first} if keep_same and first < place and isinstance(arg, np.ndarray) else pack(arg)
        for place, (arg, first) in enumerate(zip(args, firsts, strict=True))
    ]


def _unpack_arguments(stored: list[Any]) -> tuple[Any, ...]:
    args: list[Any] = []
    for each in stored:
        args.append(args[each["same"]] if isinstance(each, dict) and "same" in each else unpack(each))
    return tuple(args)


@cache
def _compiled(name: str, source: str) -> Judge:
    namespace = {public: getattr(judging, public) for public in judging.__all__}
    exec(compile(source, f"<judge {name}>", "exec"), namespace)
    judge: Judge = namespace[name.rpartition(".")[2]]
    return judge
