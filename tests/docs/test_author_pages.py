"""The pages' own code blocks, run as they stand."""

import json
import re
import shlex
import subprocess
import sys

from deltagrade.assignment.loading import shipped_folder
from deltagrade.assignment.resolving import load_rule, resolve_conventions, resolve_roles
from deltagrade.assignment.settings import read_settings
from support.authoring import blocks, deltagrade, sources
from support.marking import notebook


def test_the_guide_builds_logistic_regression_in_under_30_lines(tmp_path):
    _, laws, _, own_law = blocks("authors/authoring.md", "python")
    settings, commands = blocks("authors/authoring.md", "toml")[1], blocks("authors/authoring.md", "sh")[1]
    assert len((laws + settings).splitlines()) < 30
    assert laws == (shipped_folder() / "examples/logistic/laws.py").read_text(encoding="utf-8")
    for line in commands.splitlines():
        run = deltagrade(*shlex.split(line)[1:], cwd=tmp_path)
        assert run.returncode == 0, run.stdout + run.stderr
        if " new " in line:
            (tmp_path / "logistic/laws.py").write_text(laws + own_law, encoding="utf-8")
            listed = settings.replace("formula = 20", "formula = 20, classes-are-symmetric = 5", 1)
            (tmp_path / "logistic/assignment.toml").write_text(listed, encoding="utf-8")
    (graded,) = json.loads((tmp_path / "logistic-results/results.json").read_bytes())["submissions"]
    assert (graded["score"], graded["max_score"]) == (105, 105)

    # The handout's own self-check, with neither laws.py nor sympy to lean on.
    (setup,) = [cell for cell in sources(tmp_path / "logistic-handout/logistic.ipynb") if "b64decode" in cell]
    wrong = "import numpy as np\ndef probability(w, X): return w[0] + X @ w[1:]"
    program = (
        f"import sys; sys.modules.update(sympy=None, deltagrade_spec=None)\n{setup}\n{wrong}\nself_check()"
    )
    said = subprocess.run(
        [sys.executable, "-X", "utf8"], input=program, capture_output=True, encoding="utf-8"
    )
    assert "The activation function is still to be applied" in " ".join(said.stdout.split()), said.stderr
    assert "Negating the weights swaps the two classes." in said.stdout

    (tmp_path / "wrong.ipynb").write_bytes(notebook(wrong))
    checked = json.loads(deltagrade("check", "logistic", "wrong.ipynb", "--json", cwd=tmp_path).stdout)
    assert "probabilities that add up to [0]" in checked["checks"][1]["message"]


def test_the_other_settings_on_the_pages_are_valid(tmp_path):
    path = tmp_path / "assignment.toml"
    for text in (
        f'rule = "adaline"\n{blocks("authors/authoring.md", "toml")[0]}',
        *blocks("authors/assignment-file.md", "toml"),
    ):
        path.write_text(text, encoding="utf-8")
        settings = read_settings(path)
        rule = load_rule(settings.rule, tmp_path)
        assert resolve_roles(rule, settings.roles, resolve_conventions(rule, settings.conventions)["bias"][0])
        assert {law for role in settings.roles.values() for law in role.laws} <= rule.laws.keys()


def test_the_pytest_page_passes_and_then_fails_as_shown(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)
    library, test, _ = blocks("authors/pytest.md", "python")
    (tmp_path / "mylib.py").write_text(library)
    (tmp_path / "broken.py").write_text(library.replace("b + rate * gap", "b"))
    seeded = test.replace("    mylib,", "    mylib, seed=0, cases=10,")
    (tmp_path / "test_mylib.py").write_text(seeded)
    broken = seeded.replace("import mylib", "import broken as mylib")
    (tmp_path / "test_broken.py").write_text(
        broken.replace("seed=0", "seed=0, laws=['delta-rule-is-gradient']")
    )
    command = [sys.executable, "-X", "utf8", "-m", "pytest", "-q"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8").stdout
    assert "1 failed, 8 passed" in said
    # Which of the simplest cases Hypothesis ends on differs between its versions.
    assert re.search(
        re.sub(r"\d+(\\\.\d+)?", r"[\\d.]+", re.escape(blocks("authors/pytest.md", "text")[0])), said
    ), said
