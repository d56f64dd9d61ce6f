"""The real Adaline handout, solved in varied styles, a third of them wrongly."""

import json
import random
import re
import textwrap
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from deltagrade.assignment.handout import handout_text
from deltagrade.assignment.loading import load_assignment, shipped_folder

ASSIGNMENT = shipped_folder() / "adaline"
_GAP = re.compile(r"(def (\w+)\(.*?)    # YOUR CODE HERE\n    raise NotImplementedError\(\)", re.DOTALL)


@dataclass(frozen=True)
class SampleStudent:
    """A made-up student, with a body for each function of the handout."""

    id: str
    bodies: dict[str, str]
    wrong: str | None
    """The function with a mistake in it."""

    def solve(self, source: str) -> str:
        """A cell of the handout with this student's code in its gap."""
        return _GAP.sub(lambda gap: gap[1] + textwrap.indent(self.bodies[gap[2]], "    "), source)


def students(count: int, seed: int = 0) -> Iterator[SampleStudent]:
    """A class that is the same for the same seed."""
    answers = tomllib.loads(Path(__file__).with_name("answers.toml").read_text(encoding="utf-8"))
    chance, digits = random.Random(seed), max(2, len(str(count)))
    for number in range(count):
        bodies = {function: chance.choice(styles) for function, styles in answers["right"].items()}
        slip = answers["wrong"][number // 3 % len(answers["wrong"])] if number % 3 == 1 else None
        if slip:
            bodies[slip["function"]] = slip["body"]
        yield SampleStudent(f"s{number + 1:0{digits}}", bodies, slip["function"] if slip else None)


def write_class(folder: Path, count: int, seed: int = 0) -> list[SampleStudent]:
    """Writes a notebook for each of `count` students, and returns the students."""
    handout = json.loads(handout_text(load_assignment(ASSIGNMENT)))
    folder.mkdir(parents=True, exist_ok=True)
    written = list(students(count, seed))
    for student in written:
        cells = [cell | {"source": student.solve("".join(cell["source"]))} for cell in handout["cells"]]
        cells[0]["source"] += f"\n\nStudent: {student.id}"
        (folder / f"{student.id}.ipynb").write_text(json.dumps(handout | {"cells": cells}), encoding="utf-8")
    return written
