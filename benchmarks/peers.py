"""nbgrader and otter-grader, each in its own environment, set up to mark the same students.

Neither spreads work over cores without Docker, so each gets half the class on each core. Their notebooks
leave out the self-check, which they would otherwise have to run.
"""

import json
import sqlite3
import subprocess
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import nbformat
from nbformat import v4
from timing import CORES, WORK, Command, fresh, timed

from deltagrade.assignment.loading import load_assignment
from deltagrade.assignment.master import Master
from deltagrade.demo.sample_class import SampleStudent

REQUIREMENTS = {"nbgrader": "nbgrader==0.9.6", "otter": "otter-grader==7.0.0"}

_DATA = "np.array([0.5, 1.0, -1.0]), np.array([[1.0, 2.0], [0.0, 0.5], [2.0, 0.0]])"
_TARGETS = "np.array([1.0, -1.0, 1.0])"
ASSERTS = {
    "net_input": f"assert np.allclose(net_input({_DATA}), [-0.5, 0, 2.5])",
    "predict": f"assert np.allclose(predict({_DATA}), [-1, 1, 1])",
    "error": f"assert np.isclose(error({_DATA}, {_TARGETS}), 2.75)",
    "delta_step": "assert np.allclose(delta_step(np.zeros(3), np.ones(2), -1.0, 0.1), [-0.1] * 3)",
    "batch_step": f"assert np.allclose(batch_step({_DATA}, {_TARGETS}, 0.1), [0.4, 0.85, -0.75])",
    "train": "assert np.allclose(train(np.zeros(3), X_and, t_and, 0.1, 50), [-0.5, 0.5, 0.5], atol=0.1)",
}

_OTTER_TEST = """from otter.test_files import test_case
OK_FORMAT = False
name = "{name}"
@test_case(points=1)
def test(np, X_and, t_and, {name}):
    {check}
"""
_OTTER_RUN = """
import json, sys
from otter.api import grade_submission
totals = [grade_submission(path, sys.argv[1], quiet=True).total for path in sys.argv[3:]]
json.dump(totals, open(sys.argv[2], "w"))
"""


def program(peer: str, name: str) -> Path:
    environment = WORK / f"env-{peer}"
    if not (environment / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        packages = [REQUIREMENTS[peer], "numpy", "matplotlib", "ipykernel"]
        subprocess.run([environment / "bin" / "pip", "install", "-q", *packages], check=True)
        subprocess.run([environment / "bin" / "python", "-c", "import matplotlib.pyplot"], check=True)
        (environment / "ready").touch()
    return environment / "bin" / name


def _write(path: Path, cells: list[nbformat.NotebookNode]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    nbformat.write(v4.new_notebook(cells=cells, metadata=kernel), path)


def _solved(
    cells: Sequence[nbformat.NotebookNode], student: SampleStudent, extra: str
) -> list[nbformat.NotebookNode]:
    filled = [nbformat.from_dict(cell | {"source": student.solve(cell.source)}) for cell in cells]
    if extra:
        filled.append(v4.new_code_cell(extra))
    return filled


class Nbgrader:
    def __init__(self, students: Sequence[SampleStudent], extra: str = "") -> None:
        self.executable = program("nbgrader", "nbgrader")
        self.courses = [fresh(f"nbgrader-{half}") for half in range(CORES)]
        for half, course in enumerate(self.courses):
            _write(course / "source" / "adaline" / "adaline.ipynb", self._source_cells())
            timed(([self.executable, "generate_assignment", "adaline"], course))
            released = nbformat.read(course / "release" / "adaline" / "adaline.ipynb", 4).cells
            for student in students[half::CORES]:
                _write(
                    course / "submitted" / student.id / "adaline" / "adaline.ipynb",
                    _solved(released, student, extra),
                )

    def grade(self) -> float:
        return self._on_both("autograde")

    def feedback(self) -> float:
        return self._on_both("generate_feedback")

    def validate(self, student: SampleStudent) -> tuple[Command, Path]:
        return [self.executable, "validate", "adaline.ipynb"], self.courses[
            0
        ] / "submitted" / student.id / "adaline"

    def totals(self) -> list[float]:
        totals = []
        for course in self.courses:
            with closing(sqlite3.connect(course / "gradebook.db")) as book:
                totals += [
                    total
                    for (total,) in book.execute("SELECT SUM(auto_score) FROM grade GROUP BY notebook_id")
                ]
        return totals

    def _on_both(self, step: str) -> float:
        return timed(*(([self.executable, step, "adaline"], course) for course in self.courses))

    @staticmethod
    def _source_cells() -> list[nbformat.NotebookNode]:
        def graded(name: str, **kind: object) -> dict[str, object]:
            return {"nbgrader": {"grade_id": name, "schema_version": 3, "task": False, **kind}}

        cells = []
        for cell in Master(load_assignment("adaline").master).cells:
            make = v4.new_code_cell if cell.solved.kind == "code" else v4.new_markdown_cell
            cells.append(make(cell.solved.source))
            for name in ASSERTS.keys() & cell.defines:
                cells[-1].metadata = graded(name, solution=True, grade=False, locked=False)
                test = graded(f"test-{name}", solution=False, grade=True, locked=True, points=1)
                cells.append(v4.new_code_cell(ASSERTS[name], metadata=test))
        return cells


class Otter:
    def __init__(self, students: Sequence[SampleStudent], extra: str = "") -> None:
        self.python, self.folder = program("otter", "python"), fresh("otter")
        (self.folder / "tests").mkdir()
        for name, check in ASSERTS.items():
            (self.folder / "tests" / f"{name}.py").write_text(_OTTER_TEST.format(name=name, check=check))
        timed(([program("otter", "otter"), "generate", "--output-path", "autograder.zip"], self.folder))
        blank = [
            (v4.new_code_cell if cell.solved.kind == "code" else v4.new_markdown_cell)(cell.blank)
            for cell in Master(load_assignment("adaline").master).cells
        ]
        self.notebooks = [self.folder / "submitted" / f"{student.id}.ipynb" for student in students]
        for path, student in zip(self.notebooks, students, strict=True):
            _write(path, _solved(blank, student, extra))

    def grade(self) -> float:
        start = [self.python, "-c", _OTTER_RUN, self.folder / "autograder.zip"]
        return timed(
            *([*start, self.folder / f"{half}.json", *self.notebooks[half::CORES]] for half in range(CORES))
        )

    def totals(self) -> list[float]:
        return [
            total for half in range(CORES) for total in json.loads((self.folder / f"{half}.json").read_text())
        ]
