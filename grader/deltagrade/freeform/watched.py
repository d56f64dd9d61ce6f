"""A notebook under watch in the sandbox, and the steps in it, as things that the judge can call."""

import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import msgspec

from deltagrade.core.calling.calls import Invocation, Reply
from deltagrade.core.deck import Limits
from deltagrade.core.marking.answers import Halted
from deltagrade.freeform.protocol import GUEST_MODULE, WATCHER, Bend, Gauged, Pace, Survey, Usage, Wired
from deltagrade.notebook.reading import Cell
from deltagrade.sandbox.fork_server import ForkServer
from deltagrade.sandbox.notebook import SandboxedNotebook
from deltagrade.sandbox.protocol import Extension, Load

Answer = TypeVar("Answer")

MAX_HALTS = 3


class WatchedNotebook:
    def __init__(
        self,
        fork_server: ForkServer,
        cells: Sequence[Cell],
        files: Mapping[str, bytes],
        limits: Limits,
        width: int,
    ) -> None:
        """Data that has to be made up gets `width` inputs."""
        # One question replays a loop's body hundreds of times, so it is given a statement's time.
        limits = replace(limits, call_seconds=limits.statement_seconds)
        load = Load([], (), extension=Extension(GUEST_MODULE, "Watcher", (width,)))
        self.sandbox = SandboxedNotebook(fork_server, cells, files, limits, load)
        self.halts = 0

    def survey(self) -> Survey:
        return self.ask("survey()", Survey) or Survey([], [], [])

    def prompt(self) -> None:
        self.ask("prompt()", bool)

    def describe(self, loop: int, *, layered: bool) -> Wired | None:
        return self.ask(f"describe({loop}, {layered})", Wired)

    def bend(self, loop: int) -> Bend | None:
        return self.ask(f"bend({loop})", Bend)

    def steering(self, loop: int) -> dict[str, list[str]]:
        return self.ask(f"steering({loop})", dict[str, list[str]]) or {}

    def switch(self, loop: int) -> str:
        return self.ask(f"switch({loop})", str) or ""

    def obstacle(self, loop: int) -> str:
        return self.ask(f"obstacle({loop})", str) or "it could not be run as one step"

    def ask(self, question: str, kind: type[Answer]) -> Answer | None:
        try:
            ((value, fault),) = self.run([(f"{WATCHER}.{question}", pickle.dumps({}))])
            return None if fault or not value else msgspec.convert(value, kind, strict=False)
        except (Halted, msgspec.ValidationError):
            return None

    def run(self, invocations: Sequence[Invocation]) -> list[Reply]:
        if self.halts >= MAX_HALTS:
            raise self._halt
        try:
            return self.sandbox.run(invocations)
        except Halted as halted:
            self.halts += 1
            self._halt: Halted = halted
            raise


@dataclass(frozen=True)
class WatchedStep:
    """One loop's body under one reading. It answers a deck's calls as a student's function would."""

    notebook: WatchedNotebook
    loop: int
    layered: bool
    labels: tuple[float, float]
    fixed_is_bias: bool = False
    pace: Pace = "given"
    """At a vanishing rate, a whole pass of online steps is one batch step."""
    scale: float = 1.0
    edges: tuple[float, float] = (0.0, 0.0)
    weights: str = "w"
    """What the deck's role calls them."""

    @property
    def _handle(self) -> str:
        return (
            f"{WATCHER}.step({self.loop}, {self.layered}, {self.labels}, {self.fixed_is_bias}, {self.pace!r})"
        )

    def gauge(self) -> Gauged | None:
        return self.notebook.ask(f"gauge({self._handle})", Gauged)

    def usage(self) -> Usage | None:
        return self.notebook.ask(f"usage({self._handle})", Usage)

    def __call__(self, **arguments: Any) -> Any:
        ((value, _),) = self.run([("", pickle.dumps(arguments))])
        return value

    def absence(self, name: str) -> None:
        return None

    def uses(self, name: str) -> list[Any]:
        return []

    def run(self, invocations: Sequence[Invocation]) -> list[Reply]:
        code = f"{self._handle}({self.weights}, x, t, eta, {self.scale}, {self.edges})"
        return self.notebook.run([(code, arguments) for _, arguments in invocations])
