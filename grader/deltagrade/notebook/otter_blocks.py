"""Blocks that span cells, and the settings of questions, in both formats of otter assign."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from deltagrade.notebook.marker_styles import Part, words
from deltagrade.notebook.markers import marker_in
from deltagrade.notebook.reading import Cell

_BOUNDARY = re.compile("(BEGIN|END) (QUESTION|PROMPT|TESTS|ASSIGNMENT)|ASSIGNMENT CONFIG")
_FENCE = re.compile(r"^[ \t]*```(\w*)[ \t]*\n(.*?)^[ \t]*```[ \t]*$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class QuestionSettings:
    """What a master says about the question that a cell belongs to."""

    id: str | None = None
    points: float | None = None
    by_hand: bool = False


@dataclass
class Placing:
    """Where a cell stands among the blocks."""

    question: QuestionSettings = QuestionSettings()
    lines: dict[int, Part] = field(default_factory=dict)
    """Lines that a block takes out, by number."""
    answer_block: int | None = None
    """For code in a solution block, the index of the cell that began the block."""
    in_tests: bool = False


@dataclass(frozen=True)
class _Boundary:
    begins: bool
    block: str
    """`QUESTION`, `PROMPT`, `TESTS`, `ASSIGNMENT`, or the part that the block holds."""
    lines: range
    text: str


def place_cells(cells: list[Cell]) -> list[Placing]:
    """One placing for each cell. A solution's boundary that has no partner is left to the line markers."""
    boundaries = _paired([list(_boundaries(cell)) for cell in cells])
    placings, question, opened = [], QuestionSettings(), {}
    ends_questions = any(not each.begins and each.block == "QUESTION" for own in boundaries for each in own)
    prompted = False
    for index, (cell, own) in enumerate(zip(cells, boundaries, strict=True)):
        placing = Placing(question)
        starts = {boundary.lines.start: boundary for boundary in own}
        for number in range(1, cell.source.count("\n") + 2):
            if boundary := starts.get(number):
                placing.lines |= dict.fromkeys(boundary.lines, "private")
                if boundary.block == "QUESTION":
                    question, prompted = (
                        _question(boundary.text) if boundary.begins else QuestionSettings(),
                        False,
                    )
                    placing.question = question if boundary.begins else placing.question
                    opened["QUESTION"] = index
                elif boundary.begins:
                    opened[boundary.block] = index
                    prompted = prompted or boundary.block == "PROMPT"
                else:
                    opened.pop(boundary.block, None)
            elif number not in placing.lines:
                if "hidden tests" in opened or "private" in opened:
                    placing.lines[number] = "private" if "private" in opened else "hidden tests"
                elif "solution" in opened and cell.kind == "code":
                    placing.answer_block = opened["solution"]
                elif "solution" in opened:
                    placing.lines[number] = "silent solution" if prompted else "solution"
        placing.in_tests = "TESTS" in opened and cell.kind == "code"
        # The older format ends no question: one holds the cell that answers it, and the tests after that.
        is_test = cell.kind == "code" and re.match(r"\W*(hidden|(begin )?test)", cell.source, re.IGNORECASE)
        if not ends_questions and index > opened.get("QUESTION", index) + 1 and not is_test:
            placing.question = question = QuestionSettings()
        placings.append(placing)
    return placings


def _boundaries(cell: Cell) -> Iterator[_Boundary]:
    """A boundary is a whole cell, or a fenced block in Markdown."""
    whole = _boundary(cell.source, range(1, cell.source.count("\n") + 2), cell.kind)
    if whole:
        yield whole
    elif cell.kind == "markdown":
        for fence in _FENCE.finditer(cell.source):
            first = cell.source.count("\n", 0, fence.start()) + 1
            if fenced := _boundary(fence[2], range(first, first + fence[0].count("\n") + 1), "raw"):
                yield fenced


def _boundary(text: str, lines: range, kind: str) -> _Boundary | None:
    first, _, rest = text.strip().partition("\n")
    only_settings = all(re.match(r"\s|$|[\w-]+:( |$)|- |#", line) for line in rest.split("\n"))
    if found := _BOUNDARY.fullmatch(words(first)):
        if not rest or kind == "raw" or (kind == "markdown" and only_settings):
            return _Boundary(found[1] != "END", found[2] or "ASSIGNMENT", lines, rest)
    elif not rest and (marker := marker_in(first, code=kind == "code")):
        return _Boundary(marker[1], marker[0].part, lines, rest)
    return None


def _paired(boundaries: list[list[_Boundary]]) -> list[list[_Boundary]]:
    kept: set[int] = set()
    opened: dict[str, _Boundary] = {}
    for boundary in (each for own in boundaries for each in own):
        if boundary.block.isupper():
            kept.add(id(boundary))
        elif boundary.begins:
            opened[boundary.block] = boundary
        elif boundary.block in opened:
            kept |= {id(opened.pop(boundary.block)), id(boundary)}
    return [[boundary for boundary in own if id(boundary) in kept] for own in boundaries]


def _question(settings: str) -> QuestionSettings:
    name, points, manual = (setting(settings, key) for key in ("name", "points", "manual"))
    # Points may be a list, with one number for each test. `each` leaves the total to their count.
    numbers = [] if "each" in points else re.findall(r"\d*\.?\d+", points)
    return QuestionSettings(name or None, sum(map(float, numbers)) if numbers else None, is_true(manual))


def setting(settings: str, key: str) -> str:
    """The value of one top-level key of otter's YAML, as text."""
    found = re.search(rf"^{key}:(.*(?:\n[ \t-].*)*)", settings, re.MULTILINE)
    return re.sub(r"\s#.*", "", found[1]).strip().strip("'\"") if found else ""


def is_true(value: str) -> bool:
    """Whether YAML reads the value as true."""
    return value.lower() in ("true", "yes", "on")
