"""Hundreds of calls must leave no output, no figures and no mark on the student's random numbers."""

import builtins
import io
import random
import sys
import warnings
from collections.abc import Iterator, MutableMapping
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from deltagrade.core.calling.names import is_own
from deltagrade.core.calling.randomness import seed_new_generators
from deltagrade.core.calling.stand_ins import StandInModule
from deltagrade.core.self_check.portability import Deprecations

_PYPLOT = "matplotlib.pyplot"


def ipython() -> Any:
    """The shell that the notebook runs in, or None."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


@contextmanager
def undisturbed(namespace: dict[str, Any], swaps: dict[str, Any]) -> Iterator[Deprecations]:
    """For the length of a check, in which `swaps` stand in the namespace too."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        stack.callback(seed_new_generators())
        stack.callback(close_figures_since, open_figures())
        stack.enter_context(swapped(namespace, swaps | _plotting_names(namespace)))
        stack.enter_context(
            swapped(vars(builtins), {"__import__": _importer(namespace), "input": _no_keyboard})
        )
        if ipython():
            stack.enter_context(
                __import__("IPython.utils.capture").utils.capture.capture_output(False, False)
            )
        stack.enter_context(redirect_stdout(_Nowhere()))
        stack.enter_context(redirect_stderr(_Nowhere()))
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore")
        warnings.simplefilter("default", DeprecationWarning)
        warnings.showwarning = deprecations = Deprecations()  # type: ignore[assignment]
        yield deprecations


def open_figures() -> set[int]:
    """The numbers of pyplot's figures."""
    return set(sys.modules[_PYPLOT].get_fignums()) if sys.modules.get(_PYPLOT) else set()


def close_figures_since(before: set[int]) -> None:
    """A notebook shows every figure that is still open when a cell ends."""
    for number in open_figures() - before:
        sys.modules[_PYPLOT].close(number)


@contextmanager
def swapped(names: MutableMapping[str, Any], swaps: dict[str, Any]) -> Iterator[None]:
    """Gives these names other values for a while."""
    originals = {name: names[name] for name in swaps}
    names.update(swaps)
    try:
        yield
    finally:
        names.update(originals)


def _plotting_names(namespace: dict[str, Any]) -> dict[str, Any]:
    stand_in, swaps = StandInModule(_PYPLOT), dict[str, Any]()
    for name, value in namespace.items():
        if isinstance(value, ModuleType) and value.__name__ == _PYPLOT:
            swaps[name] = stand_in
        elif isinstance(value, FunctionType) and value.__module__ == _PYPLOT:
            swaps[name] = getattr(stand_in, value.__name__)
    return swaps


def _importer(namespace: dict[str, Any]) -> Any:
    """Only the student's own imports get a stand-in, since a library would keep it for good."""
    real = builtins.__import__

    def importer(name: str, globals: Any = None, *rest: Any, **options: Any) -> Any:
        if name.partition(".")[0] in ("matplotlib", "seaborn", "tqdm") and is_own(globals or {}, namespace):
            return StandInModule(name)
        return real(name, globals, *rest, **options)

    return importer


def _no_keyboard(*args: Any) -> str:
    raise EOFError


class _Nowhere(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)
