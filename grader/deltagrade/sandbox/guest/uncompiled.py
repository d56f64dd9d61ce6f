"""numba without its compiler, which would spend a function's whole time limit on the first call."""

from collections.abc import Callable
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

_NUMPY_TYPES = "float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64 intp complex128 double"
_OTHER_TYPES = {"boolean": "?", "b1": "?", "f4": "f4", "f8": "f8", "i4": "i4", "i8": "i8", "void": "V"}


class _Type:
    """Serves in a signature, as a cast and as a dtype."""

    def __init__(self, name: str) -> None:
        self.dtype = np.dtype(name)

    def __getitem__(self, layout: object) -> "_Type":
        return self

    def __call__(self, *values: Any, **options: Any) -> Any:
        is_cast = len(values) == 1 and not isinstance(values[0], _Type)
        return self.dtype.type(values[0]) if is_cast else self


class _List(list[Any]):
    @classmethod
    def empty_list(cls, *args: Any, **options: Any) -> "_List":
        return cls()


class _Dict(dict[Any, Any]):
    @classmethod
    def empty(cls, *args: Any, **options: Any) -> "_Dict":
        return cls()


def _decorator(wrap: Callable[[Any], Any]) -> Callable[..., Any]:
    """One that can be used bare, or called first with a signature and options."""

    def decorate(target: Any = None, *args: Any, **options: Any) -> Any:
        return wrap(target) if isinstance(target, FunctionType | type) else wrap

    return decorate


def _unchanged(function: Any) -> Any:
    function.py_func = function
    return function


class NumbaModule(ModuleType):
    """Any module of the package. What it lacks counts as a missing package, and so holds the mark."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.__path__: list[str] = []
        self.__version__ = "0"
        types = {name: _Type(name) for name in _NUMPY_TYPES.split()}
        types |= {name: _Type(code) for name, code in _OTHER_TYPES.items()}
        members = {
            **types,
            **dict.fromkeys(("jit", "njit", "jitclass", "register_jitable"), _decorator(_unchanged)),
            **dict.fromkeys(("Tuple", "UniTuple", "Array", "ListType"), lambda *args: types["void"]),
            "vectorize": _decorator(np.vectorize),
            "prange": range,
            "List": _List,
            "Dict": _Dict,
            "set_num_threads": lambda count: None,
            "get_num_threads": lambda: 1,
            "config": SimpleNamespace(),
        }
        vars(self).update(members, __all__=[*types, "jit", "njit", "prange", "vectorize"])

    def __getattr__(self, name: str) -> Any:
        if name in ("types", "typed", "experimental", "extending", "core"):
            return self
        if name.startswith("_"):
            raise AttributeError(name)
        raise ModuleNotFoundError(f"numba.{name} is not available here", name=f"numba.{name}")
