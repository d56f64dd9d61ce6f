"""`self_check()`, on the functions that are live in the student's kernel. No fork, thread or file."""

import contextlib
import io
import random
import sys
import warnings
from collections.abc import Iterator, Sequence
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from deltagrade.core.calling.calls import Caller, Invocation, Reply
from deltagrade.core.calling.fault import Fault
from deltagrade.core.calling.names import is_installed, is_library_namesake, reachable
from deltagrade.core.calling.randomness import seed_new_generators
from deltagrade.core.calling.stand_ins import StandInModule
from deltagrade.core.deck import Deck
from deltagrade.core.marking.answers import Halted
from deltagrade.core.marking.scorer import Scorer
from deltagrade.core.self_check.display import Report
from deltagrade.core.self_check.portability import Deprecations, version_warnings

_ALWAYS_THERE = {"__main__", "IPython", "ipykernel", "google", "mpl_toolkits", "numba", "tqdm"}


class LiveAnswers:
    """Functions in this very process. An interrupt stops the call that hangs, and all later ones."""

    def __init__(self, namespace: dict[str, Any], forbidden: Sequence[str] = ()) -> None:
        self._namespace = namespace
        self._caller = Caller(namespace, forbidden)
        self._index = 0
        self.interrupted = False

    def absence(self, name: str) -> str | None:
        if self.interrupted:
            return "Not checked, because of the interrupt."
        if callable(self._namespace.get(name)):
            return None
        if name in self._namespace:
            return f"`{name}` is no longer a function: a later line gave that name to a value. Run its cell again."
        return f"There is no function named `{name}` yet. Run the cell that defines it."

    def uses(self, name: str) -> Sequence[str]:
        return sorted(reachable(name, self._namespace))

    def run(self, invocations: Sequence[Invocation]) -> list[Reply]:
        try:
            return self._caller.run(invocations, lambda index: setattr(self, "_index", index))
        except KeyboardInterrupt:
            self.interrupted = True
            raise Halted(self._index, Fault("interrupted")) from None


class SelfCheck:
    """The `self_check` that students call. It marks their live functions on the public deck."""

    def __init__(self, deck: Deck, namespace: dict[str, Any]) -> None:
        self._scorer, self._namespace = Scorer(deck), namespace
        self._last_seen: dict[str, Any] = {}

    def __call__(self, *functions: str) -> None:
        """Check the functions with these names, or all of them."""
        report = self.report(*functions)
        shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        if shell is None:
            print(repr(report))
        else:
            __import__("IPython.display").display.display(report)

    def report(self, *functions: str) -> Report:
        deck = self._scorer.deck
        asked = [getattr(function, "__name__", function) for function in functions]
        if unknown := [name for name in asked if name not in deck.marked_names]:
            raise ValueError(
                f"{unknown[0]!r} is not marked. The choices are: {', '.join(deck.marked_names)}."
            )
        helpers = [name for role in deck.roles.values() if role.names[0] in asked for name in role.upstream]
        with self._undisturbed() as deprecations:
            answers = LiveAnswers(self._namespace, deck.forbidden)
            submission = self._scorer.mark("you", answers, only=[*asked, *helpers] or None)
        if asked:
            submission.checks = [check for check in submission.checks if check.function in asked]
            submission.score = sum(check.score for check in submission.checks)
            submission.max_score = sum(check.max_score for check in submission.checks)
        submission.notes = [
            f"You use `{package}`, which this assignment does not declare, so it may be missing when your "
            "work is marked. Keep it out of the marked functions."
            for package in self._undeclared_packages()
        ]
        submission.notes += version_warnings(asked or deck.functions, self._namespace, deprecations)
        if not asked and (others := sum(check.points for check in deck.checks if not check.case_sets)):
            submission.notes.append(
                f"A further {others:g} marks are for tests and answers that are not checked here."
            )
        if not asked:
            submission.notes.append(
                "Before you hand in, restart the kernel and run all cells. Your notebook is marked from the "
                "top, so it cannot rely on cells that you have since changed or deleted."
            )
        return Report(submission)

    @contextlib.contextmanager
    def _undisturbed(self) -> Iterator[Deprecations]:
        """Hundreds of calls must leave no output, no figures and no mark on the student's random numbers."""
        namespace = self._namespace
        for name in self._scorer.deck.functions:
            if callable(value := namespace.get(name)) and not is_library_namesake(value, name):
                self._last_seen[name] = value
        # As in grading, a function still counts after `error = 0.3` has taken its name.
        swaps = {name: function for name, function in self._last_seen.items() if name in namespace}
        for name, value in namespace.items():
            if isinstance(value, ModuleType) and value.__name__ == "matplotlib.pyplot":
                swaps[name] = StandInModule(value.__name__)
        originals = {name: namespace[name] for name in swaps}
        states = random.getstate(), np.random.get_state()
        namespace.update(swaps)
        unseed = seed_new_generators()
        try:
            with (
                contextlib.redirect_stdout(_Nowhere()),
                contextlib.redirect_stderr(_Nowhere()),
                warnings.catch_warnings(),
            ):
                warnings.simplefilter("ignore")
                warnings.simplefilter("default", DeprecationWarning)
                warnings.showwarning = deprecations = Deprecations()  # type: ignore[assignment]
                yield deprecations
        finally:
            namespace.update(originals)
            unseed()
            random.setstate(states[0])
            np.random.set_state(states[1])

    def _undeclared_packages(self) -> list[str]:
        used = {
            str(value.__name__ if isinstance(value, ModuleType) else value.__module__).partition(".")[0]
            for name, value in self._namespace.items()
            if isinstance(value, ModuleType | FunctionType | type) and not name.startswith("_")
        }
        undeclared = used - _ALWAYS_THERE - sys.stdlib_module_names - set(self._scorer.deck.packages)
        return sorted(filter(is_installed, undeclared))


class _Nowhere(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


def install(deck: str, namespace: dict[str, Any]) -> None:
    """Defines `self_check` in a notebook, from a deck's JSON."""
    namespace["self_check"] = SelfCheck(Deck.from_json(deck), namespace)
    print("The self-check is ready.")
