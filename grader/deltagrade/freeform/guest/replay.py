"""Running one saved round of a loop again, with some of its numbers replaced."""

import ast
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import numpy as np

from deltagrade.core.calling.randomness import seed_randomness
from deltagrade.freeform.guest.recorder import REPLAY_ROUNDS, Recorder, Take
from deltagrade.freeform.guest.snapshots import Array, Path, Snapshot, looked_up, written

_RANDOM = {"random", "shuffle", "permutation", "choice", "randint", "sample", "randrange", "rand"}


@dataclass(frozen=True)
class Slot:
    """Numbers of one variable that play one part: a single number, a column or a row."""

    path: Path
    start: int = 0
    stop: int | None = None
    stride: int = 1
    suffix: str = ""

    @property
    def cells(self) -> slice:
        return slice(self.start, self.stop, self.stride)

    def of(self, snapshot: Snapshot) -> Array:
        return snapshot.variables[self.path].values[self.cells]

    def __str__(self) -> str:
        return written(self.path) + self.suffix


Settings = dict[Slot, Any]


def cell(path: Path, place: int, size: int) -> Slot:
    return Slot(path, place, place + 1, 1, f"[{place}]") if size > 1 else Slot(path)


class Replay:
    def __init__(self, take: Take, recorder: Recorder, namespace: dict[str, Any]) -> None:
        self.take, self._recorder, self._namespace = take, recorder, namespace
        self.draws = not _RANDOM.isdisjoint(take.reach.names)
        self._compiled: dict[tuple[str, ...], Callable[..., None]] = {}

    def run(self, snapshot: Snapshot, settings: Settings, read: Iterable[Path]) -> list[Array | None] | None:
        """The variables afterwards, or None if the round fails. Later settings override earlier ones."""
        replaced: dict[Path, Array] = {}
        for slot, value in settings.items():
            if slot.path not in snapshot.variables:
                return None
            if slot.path not in replaced:
                replaced[slot.path] = snapshot.variables[slot.path].values.copy()
            replaced[slot.path][slot.cells] = value
        scopes = snapshot.rebuild(replaced)
        _share_with_closures(scopes["local"])
        kept = self._namespace.copy()
        self._namespace.update(scopes["global"])
        self._recorder.replaying, self._recorder.budget = True, REPLAY_ROUNDS
        if self.draws:
            seed_randomness()
        try:
            with np.errstate(all="ignore"):
                self._body(tuple(scopes["local"]))(scopes["local"].update, **scopes["local"])
            return [looked_up({**scopes, "global": self._namespace}, path) for path in read]
        except BaseException:
            return None
        finally:
            self._recorder.replaying = False
            self._namespace.update(kept)

    def change(self, snapshot: Snapshot, settings: Settings, paths: Sequence[Path]) -> Array | None:
        """How far the round moves these variables, end to end."""
        after = self.run(snapshot, settings, paths)
        if after is None:
            return None
        before = {path: snapshot.variables[path].values.copy() for path in paths}
        for slot, value in settings.items():
            if slot.path in before:
                before[slot.path][slot.cells] = value
        moves = []
        for old, new in zip(before.values(), after, strict=True):
            if new is None or new.size != old.size:
                return None
            moves.append(new - old)
        change = np.concatenate(moves)
        return change if np.isfinite(change).all() else None

    def _body(self, parameters: tuple[str, ...]) -> Callable[..., None]:
        """The loop's body as a function that hands its locals to its first argument."""
        if parameters not in self._compiled:
            loop = self.take.loop
            shared = loop.globals_ if loop.function else sorted(loop.code.names)
            # In a class of the same name, so that private attributes keep their mangled names.
            module = ast.parse(
                f"class {loop.cls or 'Round'}:\n"
                f" def body({', '.join(['__report__', *parameters])}, __locals__=locals):\n"
                f"  {'global ' + ', '.join(shared) if shared else 'pass'}\n"
                "  try:\n"
                "   for __once__ in (0,): pass\n"
                "  finally: __report__(__locals__())"
            )
            once = next(node for node in ast.walk(module) if isinstance(node, ast.For))
            once.body = loop.body
            made: dict[str, Any] = {}
            exec(compile(ast.fix_missing_locations(module), "<round>", "exec"), self._namespace, made)
            self._compiled[parameters] = made.popitem()[1].body
        return self._compiled[parameters]


def _share_with_closures(local: dict[str, Any]) -> None:
    """Functions defined inside a trainer must see its rebuilt variables."""
    for function in local.values():
        if isinstance(function, FunctionType) and function.__closure__:
            for name, holder in zip(function.__code__.co_freevars, function.__closure__, strict=True):
                if name in local:
                    holder.cell_contents = local[name]
