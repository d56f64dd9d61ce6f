"""What the watcher in a notebook's process reports of it. Measurements only: the verdict is the judge's."""

from typing import Literal

from msgspec import Struct

GUEST_MODULE = "deltagrade.freeform.guest.watcher"
"""The extension of the sandbox that watches a notebook's loops."""
WATCHER = "__watcher__"
"""The name under which the judge's calls reach the watcher."""

Labels = tuple[float, float]
"""The numbers that stand for the classes −1 and +1."""
BIPOLAR, BINARY = (-1.0, 1.0), (0.0, 1.0)

Pace = Literal["given", "slowed", "own"]
"""The rate of a step: a case's, a vanishing part of that, or the notebook's, with all its settings untouched."""


class Update(Struct, frozen=True):
    """A statement that looks as if it changes weights."""

    owner: str
    source: str


class LoopSeen(Struct):
    """A loop of the notebook that updates something."""

    id: int
    cell: int
    line: int
    owner: str
    """The function or `Class.method` that holds it, or nothing at the top level."""
    within: list[int]
    """The loops inside which it has run."""
    updates: list[Update]
    ran: bool

    @property
    def place(self) -> str:
        return f"`{self.owner}`" if self.owner else f"the loop at line {self.line} of cell {self.cell}"


class Survey(Struct):
    """All that might hold a rule: loops, and the functions that update weights."""

    loops: list[LoopSeen]
    definitions: list[str]
    made_up: list[str]
    """What stood in for data that the notebook could not get."""


class Passes(Struct):
    """How the loops around a step present the rows to it."""

    rows: int = 0
    """The length of the table that the step indexes, or 0 if it is handed one row."""
    rows_in_step: int = 1
    steps_in_pass: int = 0
    regular: bool = False
    """Whether several passes were all equally long."""
    holds_pass: bool = False
    """Whether every round runs a loop of its own over the same rows."""
    only_last_row: bool = False
    mixed: list[float] = []
    """The change when rows of two kinds alternate."""
    mixed_due: list[float] = []
    """The same, from the notebook's own steps on each kind alone."""
    returns_early: bool = False
    idle_epochs: str = ""
    """The head of a loop over epochs that stands before the pass instead of around it."""
    never_starts: bool = False
    """Whether its weights begin at zero, where no row of either class moves them."""
    restarts: bool = False
    reset: str = ""
    """A statement by which some rounds set the weights afresh."""
    truncated: list[list[float]] = []
    """The notebook's own weights, then one step on as they are held, and as fractions."""
    shuffles: bool = False
    start: Literal["zero", "random", "constant"] = "zero"
    stop: str = ""
    abrupt: bool = False
    """The loop had a stopping test, which ended training after one pass."""
    endless: bool = False
    """The loop had a stopping test, and was still running when it was cut short."""


class StepFacts(Struct):
    """What was measured of a loop whose body can be called as one step."""

    trainer: str
    """The function that the notebook calls to get there."""
    weights: list[str]
    inputs: list[str]
    target: str
    rate: str | None
    own_rate: float
    constants: list[str]
    """Settings that are an offset to the net input, or a rate for the bias alone."""
    bias: Literal["learned", "column", "none", "fixed"]
    layout: str
    """Where the bias is kept, as the `bias` convention names it."""
    bias_name: str
    bias_sign: int
    bias_updated_elsewhere: bool
    bias_is_drawn: bool
    """Whether it is only ever set to a random number."""
    width: int
    """How many inputs a law's case may have."""
    units: int
    feedback: bool
    """Whether the step depends on the weights."""
    unexplained: list[str]
    """Variables that affect the step and have no part in the binding."""
    steady: bool
    """Whether later rounds of the loop take the same step, but for its size."""
    faithful: bool
    """Whether a replayed round ends where the notebook's own next round began."""
    recoded: bool
    """Whether the body turns each row into another, and then learns from that one."""
    unit_length: bool
    made_up: bool
    labels: list[Labels]
    """The codings of (−1, +1) to try, likeliest first."""
    own_labels: bool
    passes: Passes


class Calibration(Struct):
    """A step's free choices, measured under one coding of the labels."""

    scale: float
    """Its size, in units of the rate where there is one."""
    edges: tuple[float, float]
    """The net inputs at which rows of the lower and the upper class stop teaching."""
    quorum: int
    """How many units must vote +1 for a Madaline to rest on a target of +1."""


class Curvature(Struct):
    """How a step varies with the weights."""

    weights: list[str]
    steps: list[float]
    """What one round adds to the first few weights, from five evenly spaced starts."""


class Usage(Struct):
    """The notebook's own way of training, as a binding's call."""

    call: str
    bias: str
