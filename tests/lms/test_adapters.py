"""An LMS is one file among the adapters, and nothing else in the grader knows it by name."""

import ast
import sys
import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

import deltagrade
from deltagrade.cli import app
from deltagrade.lms import adapters
from support.downloads import put
from support.marking import notebook, solution

ACME = """
from datetime import datetime

from deltagrade.lms.adapters import Adapter
from deltagrade.lms.names import Label
from deltagrade.lms.people import Person
from deltagrade.lms.sheets import Column, Sheet, StudentRow


class Acme(Adapter):
    name = "acme"
    sheet_title = "Acme's ledger"
    no_feedback_reason = "sent nothing through Acme"

    def label_of(self, name):
        if name.count("@@") != 2:
            return None
        student, day, file = name.split("@@")
        return Label(self.name, student, file=file, attempt=day, time=datetime.fromisoformat(day))

    def read_sheet(self, table, header, rows):
        if header[0] != "Badge":
            return None
        students = [StudentRow(row.line, row.raw, row[0], Person((row[0],), ())) for row in rows]
        title, _, points = header[1].partition("/")
        return Sheet(table, self.name, [header], students, [Column(1, title, points=points)], [0])

    def feedback_name(self, name, label):
        return f"to-{label.student}.html"
"""


@pytest.fixture
def acme(tmp_path, monkeypatch):
    folder = put(tmp_path / "adapters", {"acme.py": ACME})
    monkeypatch.setattr(adapters, "__path__", [*adapters.__path__, str(folder)])
    adapters.adapters.cache_clear()
    adapters.adapter_for.cache_clear()
    yield
    sys.modules.pop(f"{adapters.__name__}.acme", None)
    adapters.adapters.cache_clear()
    adapters.adapter_for.cache_clear()


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_one_new_file_is_enough_to_grade_and_export(acme, tmp_path):
    right, wrong = notebook(solution()), notebook(solution(), "def error(w, X, t): return 0")
    sent = {
        "b1@@2024-09-19@@hw.ipynb": wrong,
        "b1@@2024-09-20@@hw.ipynb": right,
        "b2@@2024-09-21@@hw.ipynb": wrong,
    }
    results, sheet, out, pages = (tmp_path / name for name in ("results", "in.csv", "out.csv", "pages.zip"))
    sheet.write_text("Badge,Lab/20,Notes\nb2,,x\nb3,,y\nb1,,z\n")

    run("grade", "adaline", put(tmp_path / "in.zip", sent), "--out", results)
    run("deadline", results, "--due", "2024-09-20", "--zone", "UTC", "--percent", "10")
    report = run("export", results, "--sheet", sheet, "--out", out, "--feedback", pages)

    assert "Acme" in report
    assert out.read_text() == "Badge,Lab/20\nb2,16.00\nb1,20.00\n"  # b2 has 90, and is a day late.
    with zipfile.ZipFile(pages) as archive:
        assert sorted(archive.namelist()) == ["to-b1.html", "to-b2.html"]


def test_results_outlive_their_adapter():
    assert adapters.adapter_for("gone").label_of("leeann_12_502_hw.ipynb") is None


def test_no_other_code_names_an_lms():
    # nbgrader is also a format of notebooks, whose metadata has that key, and Gradescope also runs autograders.
    names = {adapter.name for adapter in adapters.adapters()} - {"", "nbgrader", "gradescope"}
    assert names >= {"canvas", "moodle", "blackboard", "brightspace", "sakai"}
    found = []
    for path in Path(deltagrade.__file__).parent.rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        if path.parent.name == "adapters" or not any(name in source.lower() for name in names):
            continue
        nodes = list(ast.walk(ast.parse(source)))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = [
            str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in docstrings
        ]
        found += [(path.name, text) for text in texts if any(name in text.lower() for name in names)]
    assert not found
