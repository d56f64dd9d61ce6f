"""Answers that markers leave behind, and the alarms that an instructor accepts."""

import base64
import csv
import re

import pytest

from deltagrade.assignment.decks import hidden_deck
from deltagrade.assignment.loading import load_assignment
from deltagrade.assignment.master import Master
from deltagrade.authoring.audit.leaks import leaks
from deltagrade.authoring.release import release
from deltagrade.errors import InputError
from support.authoring import NET_INPUT, code, deltagrade, markdown, master_folder, solved
from support.marking import notebook


def kinds(tmp_path, *cells, judge="", **options):
    assignment = load_assignment(master_folder(tmp_path, *cells, **options))
    return [alarm.kind for alarm in leaks(assignment, Master(assignment.master), {"judge": judge})]


def function(body):
    lines = body.replace("[[", "### BEGIN SOLUTION").replace("]]", "### END SOLUTION").split("|")
    return code("\n    ".join(["def f(self, w, X, t):", *lines]))


@pytest.mark.parametrize(
    "body",
    [
        "[[|a = X @ w|]]|return np.sign(a)",
        "[[|a = X @ w|]]|w = w + (t - a) @ X|return w",
        "[[|gap = t - X @ w|]]|w += gap @ X|return w",
        "[[|self.gap = t - X @ w|]]|self.w -= self.gap @ X",
        "[[|w = w.copy()|]]|for x in X:|    w = step(w, x)|return w",
        "[[|]]|return X @ w",
        "[[|n = len(X)|]]|return X @ w",
        "[[|return (w[0]|]]|    + X @ w[1:])",
        "a = X @ w|[[|return a|]]",
        "a = X @ w # SOLUTION|return a > 0",
        "# START CODE HERE|a = X @ w|# END CODE HERE|return np.where(a > 0, 1, -1)",
    ],
)
def test_a_misplaced_marker_is_caught(tmp_path, body):
    assert kinds(tmp_path, function(body)) == ["outside"]


@pytest.mark.parametrize(
    "body",
    [
        "[[|a = X @ w|]]|return a",
        "n = len(X) + 1|[[|a = X @ w|]]|assert a.shape == (n - 1,)|return float(np.squeeze(a)), {'a': a}",
        "for i in range(9):|    [[|    w = step(w)|    ]]|    if i % 3 == 0:|        print(w * 2)|return w",
        "[[|a = X @ w|]]|self.history.append(a.sum())|self.count += 1|return self",
        "[[|a = X @ w|]]|b = a / 2|[[|c = g(b)|]]|return c",
    ],
)
def test_scaffolding_around_a_solution_is_no_alarm(tmp_path, body):
    assert kinds(tmp_path, function(body)) == []


STEP = solved("step(w, x, t, eta)", "gap = t - w @ x", "return w + eta * gap * x")


@pytest.mark.parametrize(
    ("judge", "is_leak"),
    [
        ("def due(v, row, goal, r):\n    miss = goal - v @ row\n    return v + r * miss * row", True),
        ("def due(v, row, goal, r):\n    return r * (goal - np.dot(v, row)) * row + v", True),
        ("def due(v, z, y, r):\n    a = v.dot(z)\n    d = r * (y - a)\n    v += d * z\n    return v", True),
        ("def due(v, row, goal):\n    return abs(goal - v @ row) < 1", False),
        ("def due(a, b, c):\n    return a - b * c + a @ c", False),
    ],
)
def test_a_judge_is_compared_with_the_solution_up_to_renaming(tmp_path, judge, is_leak):
    assert kinds(tmp_path, code(STEP), judge=judge) == ["copy"] * is_leak


LAWS = """
from deltagrade_spec import as_array, call, require, shipped_rule
from deltagrade_spec.strategies import samples

rule = shipped_rule("adaline").extended()


def totals(rows, weights):
    found = []
    for row in rows:
        found.append(weights[0])
        for place, value in enumerate(row, 1):
            found[-1] += weights[place] * value
    return found


def is_near(reply, *, w, X):
    require(abs(as_array(reply, (len(X),)) - totals(X, w)).max() < 1e-6, "is off")


@rule.law("net_input", samples(), count=5)
def is_the_total(sample):
    "The net input is the total."
    w, X, _ = sample
    return call("net_input", w, X).satisfies(is_near, w=w, X=X)
"""


def test_a_judge_that_solves_the_exercise_in_another_way_is_refused(tmp_path):
    settings = 'rule = "laws.py"\nroles.net_input.laws.is-the-total = 1'
    folder = master_folder(tmp_path / "lab", NET_INPUT, files={"laws.py": LAWS, "assignment.toml": settings})
    with pytest.raises(InputError, match=r"`totals\(X, w\)` is a solution for net_input"):
        release(folder, tmp_path / "out")


def test_a_false_alarm_is_accepted_singly_and_only_while_its_text_stands(tmp_path):
    def refusal(demonstration, accepted):
        cells = [code(demonstration), NET_INPUT, markdown("Answer: in metres")]
        folder = master_folder(tmp_path / "lab", *cells, settings=f"false_alarms = {accepted}")
        with pytest.raises(InputError, match=r"false_alarms = \[") as refused:
            release(folder, tmp_path / "out")
        return re.findall(r"\[(\w+-\w+)\]", str(refused.value))

    shown = "def demo(v, rows):\n    return v[0] + rows @ v[1:]"
    copy, marker = refusal(shown, [])
    assert refusal(shown, [copy]) == [marker]
    assert len(refusal(shown.replace("demo", "answer"), [copy, marker])) == 1
    cells = [code(shown), NET_INPUT, markdown("Answer: in metres")]
    folder = master_folder(tmp_path / "lab", *cells, settings=f"false_alarms = {[copy, marker]}")
    assert release(folder, tmp_path / "out").is_file()


def test_a_module_goes_out_blank_and_the_master_is_checked_with_it_solved(tmp_path):
    files = {
        "tools/__init__.py": "from .sums import dot",
        "tools/sums.py": "def dot(X, v):\n    # <SOL>\n    return X @ v + 0 * 4217\n    # </SOL>\n",
    }
    cells = code("from tools import dot"), code(solved("net_input(w, X)", "return w[0] + dot(X, w[1:])"))
    folder = master_folder(tmp_path / "lab", *cells, files=files)
    release(folder, tmp_path / "out")
    handed_out = (tmp_path / "out/tools/sums.py").read_bytes()
    assert handed_out == b"def dot(X, v):\n    # YOUR CODE HERE\n    raise NotImplementedError()\n"
    assert base64.b64decode(hidden_deck(load_assignment(folder)).files["tools/sums.py"]) == handed_out
    work = notebook(*(cell["source"] for cell in cells))
    for name, content in {
        "ann/lab.ipynb": work,
        "bob/lab.ipynb": work,
        "ann/tools/sums.py": b"from numpy import dot",
    }.items():
        (tmp_path / "class" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "class" / name).write_bytes(content)
    deltagrade("grade", folder, "class", "--out", "results", cwd=tmp_path)
    rows = csv.DictReader((tmp_path / "results/grades.csv").read_text(encoding="utf-8-sig").splitlines())
    assert {row["student"]: row["final"] for row in rows} == {"ann": "1", "bob": ""}


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("tools.py", "def g(x):\n    # BEGIN ANSWER\n    return x + 1", "marker"),
        ("tools.py", solved("g(x)", "y = x + 1") + "\n    return 2 * y", "outside"),
        ("tools.py", "def g(a, B):\n    return a[0] + B @ a[1:]", "copy"),
        ("tools.R", "# BEGIN SOLUTION\nx <- 1\n# END SOLUTION", "marker"),
    ],
)
def test_files_are_searched_as_cells_are(tmp_path, name, text, kind):
    assert kinds(tmp_path, NET_INPUT, files={name: text}, settings=f"files = ['{name}']") == [kind]
