"""Plots and progress bars that are accepted and never drawn."""

from __future__ import annotations

import builtins
from collections.abc import Iterable, Iterator
from types import ModuleType
from typing import Any

import numpy as np

_PYPLOT = (
    "axhline axis axvline bar contourf figure grid hist imshow legend plot scatter show subplot subplots"
)
_PYPLOT_LABELS = "tight_layout title xlabel xlim xticks ylabel ylim yticks"


class StandIn:
    """Takes any call, attribute or operator, and gives another of itself."""

    touches = 0
    """Counts uses, so that a fault which may be the stand-in's own can be told from a student's."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._name = ""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        StandIn.touches += 1
        member = StandIn()
        member._name = name
        return member

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        StandIn.touches += 1
        # These are the results that notebooks unpack or compute with.
        match self._name:
            case "subplots":
                return StandIn(), _axes(*args, **kwargs)
            case "plot" | "semilogx" | "semilogy" | "loglog" | "step":
                return [StandIn()]
            case "hist":
                return StandIn(), StandIn(), StandIn()
            case "xlim" | "ylim" | "get_xlim" | "get_ylim":
                return 0.0, 1.0
        return StandIn()

    def __iter__(self) -> Iterator[StandIn]:
        return iter((StandIn(), StandIn()))

    def __exit__(self, *error: object) -> None:
        return None

    def __mro_entries__(self, bases: object) -> tuple[type]:
        return (StandIn,)

    def _another(self, *args: Any) -> StandIn:
        return StandIn()

    __getitem__ = __setitem__ = __enter__ = __neg__ = _another
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = _another


def _axes(nrows: int = 1, ncols: int = 1, *, squeeze: bool = True, **options: Any) -> Any:
    grid = np.empty((nrows, ncols), dtype=object)
    grid.fill(StandIn())
    if not squeeze:
        return grid
    return grid.item() if grid.size == 1 else grid.squeeze()


class SilentBar(StandIn):
    """Takes the place of a tqdm progress bar, and only iterates."""

    def __init__(self, iterable: Iterable[Any] = (), *args: Any, **kwargs: Any) -> None:
        super().__init__()
        self._iterable = iterable

    def __iter__(self) -> Iterator[Any]:
        return iter(self._iterable)

    def __enter__(self, *args: Any) -> SilentBar:
        return self

    @staticmethod
    def write(*args: Any, **kwargs: Any) -> None:
        return None


class StandInModule(ModuleType):
    """Takes the place of a module that draws plots or progress bars."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.__path__: list[str] = []
        self.__version__ = "0"
        self.__all__ = f"{_PYPLOT} {_PYPLOT_LABELS}".split() if name == "matplotlib.pyplot" else []
        if name.endswith("pylab"):  # It is pyplot with numpy's names added.
            numbers = {n: getattr(m, n) for m in (np.random, np.linalg, np) for n in m.__all__ if n[0] != "_"}
            vars(self).update({n: each for n, each in numbers.items() if not hasattr(builtins, n)})
            self.__all__ = [*f"{_PYPLOT} {_PYPLOT_LABELS}".split(), *(vars(self).keys() & numbers.keys())]
        if name.partition(".")[0] == "tqdm":
            self.tqdm = self.tqdm_notebook = SilentBar
            self.trange = self.tnrange = lambda *args, **kwargs: SilentBar(range(*args))

    def __getattr__(self, name: str) -> Any:
        return getattr(StandIn(), name)
