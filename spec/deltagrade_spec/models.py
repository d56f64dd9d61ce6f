"""A model answers calls to roles. The reference is one; mistakes and fair variants override parts of it."""

import copy
import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Concatenate, ParamSpec, Self, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

from deltagrade_spec.judging import Array, Call, Miss

# A binding moves the bias in arguments and results that are annotated with these.
Weights = Annotated[Array, "weights"]
WeightRows = Annotated[Array, "weight-rows"]
WeightPairs = Annotated[Array, "weight-pairs"]
Inputs = Annotated[Array, "inputs"]

Method = TypeVar("Method", bound=Callable[..., Any])
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def role(method: Method) -> Method:
    """Mark a model's method as something that laws call and students write."""
    method.is_role = True  # type: ignore[attr-defined]
    return method


def as_method(function: Callable[Arguments, Result]) -> Callable[Concatenate[Any, Arguments], Result]:
    """A model's method that only calls `function`. As a role, it has that function's signature."""

    def method(self: Model, /, *args: Any, **options: Any) -> Result:
        return function(*args, **options)

    vars(method)["function"] = function
    return method


@dataclass(frozen=True)
class Signature:
    """The kinds of a role's parameters and result, which tell a binding where the bias is."""

    parameters: dict[str, str]
    """Each parameter's kind: `weights`, `weight-rows`, `inputs`, or empty."""
    result: list[str]
    """The kind of the result, or of each member if it is a tuple."""


class Conventions(Mapping[str, str]):
    """The textbook conventions in force. Remembers which were asked for, so that decks stay small."""

    def __init__(self, choices: Mapping[str, str]) -> None:
        self._choices = dict(choices)
        self.consulted: dict[str, str] = {}

    def __getitem__(self, name: str) -> str:
        self.consulted[name] = self._choices[name]
        return self._choices[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._choices)

    def __len__(self) -> int:
        return len(self._choices)


class Model:
    """The base of a rule's right answer. Each method marked with `@role` is something that students write."""

    def __init__(self, conventions: Mapping[str, str]) -> None:
        self.conventions = conventions

    @classmethod
    def but(cls, **methods: Callable[..., Any]) -> type[Self]:
        """This model with some methods replaced. Each replacement takes the model first."""
        for name in methods:
            getattr(cls, name)
        return type(cls.__name__, (cls,), methods)

    @classmethod
    def roles(cls) -> dict[str, Signature]:
        return {
            name: _signature(method)
            for base in reversed(cls.__mro__)
            for name, method in vars(base).items()
            if getattr(method, "is_role", False)
        }

    def run(self, calls: list[Call]) -> list[Any]:
        with np.errstate(all="ignore"):
            return [self._answer(call) for call in calls]

    def _answer(self, call: Call) -> Any:
        args = [arg.copy() if isinstance(arg, np.ndarray) else copy.deepcopy(arg) for arg in call.args]
        try:
            return getattr(self, call.role)(*args)
        except (ArithmeticError, LookupError, ValueError) as error:
            return Miss(f"raised {error!r}", call=call)


def _signature(method: Callable[..., Any]) -> Signature:
    function = getattr(method, "function", method)
    hints = get_type_hints(function, include_extras=True)
    result = hints.get("return")
    members = get_args(result) if get_origin(result) is tuple else [result]
    names = list(inspect.signature(function).parameters)
    if function is method:
        del names[0]  # It is `self`.
    return Signature({name: _kind(hints.get(name)) for name in names}, [_kind(hint) for hint in members])


def _kind(hint: Any) -> str:
    return str(get_args(hint)[1]) if get_origin(hint) is Annotated else ""
