"""What crosses the sandbox's wall. Requests are pickled; replies are typed MessagePack, and never trusted."""

import struct
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple

from msgspec import Meta

from deltagrade.running.fault import Fault

MAX_REPLY_BYTES = 2 * 2**20
MAX_NOTES = 20
LENGTH = struct.Struct("!I")
READY = b"\x06"
"""What a notebook's process sends once, just before it runs any of the student's code."""

# The guest keeps its place in this mapped file, so the judge knows where it was even after a crash.
PROGRESS_FILE = ".progress"
PROGRESS = struct.Struct("5I")

Words = Annotated[str, Meta(max_length=1000)]
Notes = Annotated[list[Words], Meta(max_length=MAX_NOTES)]


class Place(NamedTuple):
    cell: int
    step: int
    """A statement of the cell, from 1, with 0 for reading the cell. In a batch, a call."""
    line: int
    importing: int
    out_of_memory: int


@dataclass
class Load:
    cells: list[tuple[int, str]]
    """Each code cell's number and source."""
    graded: tuple[str, ...]
    prelude: str = ""
    forbidden: tuple[str, ...] = ()
    skipped: set[tuple[int, int]] = field(default_factory=set)
    hurried: bool = False
    """Leave out loops and bare expressions, which define nothing that a function needs."""
    real_plots: bool = False
    watched_width: int = 0
    """If not 0, its loops are watched, and data that it cannot get is made up with this many inputs."""


@dataclass
class Loaded:
    uses: dict[Words, list[Words]]
    """For each graded name that is defined, the other graded names that it reaches."""
    lacking: dict[Words, Words]
    """Graded names that could not be defined for want of a package."""
    failed_cells: dict[int, Words]
    notes: Notes
    flags: Notes


@dataclass
class Ran:
    replies: list[tuple[Any, Fault | None]]
    flags: Notes
    needs_real_plots: bool = False
