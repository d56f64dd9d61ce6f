"""Relaying between a course's own tests, in one confined process, and a notebook in another."""

import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import msgspec

from deltagrade.core.deck import CourseTest, Limits
from deltagrade.core.marking.answers import Halted
from deltagrade.notebook.reading import Cell
from deltagrade.sandbox.fork_server import ForkServer
from deltagrade.sandbox.notebook import SandboxedNotebook
from deltagrade.sandbox.protocol import REMOTE_OBJECTS, Load
from deltagrade.sandbox.tools import TOOL, installing

MAX_REQUESTS = 50_000
MAX_HANGS = 6


class TestOutcome(msgspec.Struct, array_like=True):
    """How one test went."""

    problem: str
    """Empty if it passed."""
    operations: list[str]
    """What it did with the notebook's objects."""
    values: list[bytes]
    """Those that it is to compare with the master's."""


class _Message(msgspec.Struct):
    request: bytes | None = None
    outcomes: list[TestOutcome] = []


@dataclass
class _Relay:
    notebook: SandboxedNotebook
    requests: int = 0
    hangs: int = 0

    def reply_to(self, request: bytes) -> bytes:
        """Empty if there is none, which ends the test. Each hang costs a time limit, so few are waited for."""
        self.requests += 1
        if self.requests > MAX_REQUESTS or self.hangs >= MAX_HANGS:
            return b""
        try:
            return self.notebook.exchange(REMOTE_OBJECTS, request)
        except Halted:
            self.hangs += 1
            return b""


def run_tests(
    tests: Sequence[CourseTest],
    notebook: SandboxedNotebook,
    fork_server: ForkServer,
    files: Mapping[str, bytes],
    limits: Limits,
) -> list[TestOutcome]:
    """Runs the tests in order. `fork_server` is the notebook's, whose companion starts their process."""
    imports = "\n".join(
        line for test in tests for line in (*test.setup, *test.body) if "import " in line[:200]
    )
    # In a block that never runs, so that the fork server imports slow libraries once for the whole class.
    preloads = (
        "if False:\n"
        + "".join(f"    {line}\n" for line in imports.split("\n") if _is_import(line))
        + "    pass"
    )
    cells = [Cell("code", installing("course_tests")), Cell("code", preloads)]
    load = Load([], (), real_plots=notebook.has_real_plots)
    tester, relay = SandboxedNotebook(fork_server.companion, cells, files, limits, load), _Relay(notebook)
    step, payload = "start", pickle.dumps([vars(test) for test in tests])
    try:
        while True:
            message = msgspec.msgpack.decode(tester.exchange(f"{TOOL}.{step}", payload), type=_Message)
            if message.request is None:
                return message.outcomes
            step, payload = "resume", relay.reply_to(message.request)
    except Halted:
        return [TestOutcome("did not finish", [], []) for _ in tests]
    finally:
        fork_server.companion.end()


def _is_import(line: str) -> bool:
    return line.startswith(("import ", "from ")) and "*" not in line
