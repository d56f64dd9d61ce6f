"""An event loop for top-level `await`. asyncio's own needs a pair of sockets, which confinement denies."""

import selectors
import threading
from collections.abc import Coroutine
from functools import cache
from typing import Any

_POLL_SECONDS = 0.005


class _Selector(selectors.SelectSelector):
    """Skips the time that it would wait, unless a thread may be at work."""

    skipped = 0.0

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout is not None and threading.active_count() == 1:
            self.skipped += timeout
        elif timeout != 0:
            threading.Event().wait(_POLL_SECONDS)
        return []


@cache
def event_loop() -> Any:
    """The notebook's one loop. From the first call on, those that asyncio makes are of its kind."""
    import asyncio  # Slow, and most notebooks do without.

    class Loop(asyncio.SelectorEventLoop):
        def __init__(self) -> None:
            self._waiting = _Selector()
            super().__init__(self._waiting)

        def time(self) -> float:
            return super().time() + self._waiting.skipped

        def _without_sockets(self) -> None:
            pass

        _make_self_pipe = _close_self_pipe = _write_to_self = _without_sockets

    for module in (asyncio, asyncio.events):
        vars(module)["new_event_loop"] = Loop
    asyncio.set_event_loop(loop := Loop())
    return loop


def finish(coroutine: Coroutine[Any, Any, Any]) -> None:
    """Run a statement that awaits."""
    event_loop().run_until_complete(coroutine)
