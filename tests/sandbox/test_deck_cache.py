"""A cached deck is used only while it is whole and private, and its laws' inputs are unchanged."""

import hashlib
import json
import shutil

import pytest

from deltagrade.assignment import deck_cache
from deltagrade.assignment.deck_cache import Drawn
from deltagrade.assignment.loading import load_assignment
from support.authoring import assignment, solved
from support.misbehaving import linux_only

DRAWN = Drawn('{"points": 10}')
SETTINGS = 'rule = "laws.py"\n[roles]\noutput = { laws = { output-is-the-formula = 1 } }\n'
RULE = """
from deltagrade_spec import rule_from_loss
rule = rule_from_loss("squares", lambda a, t: (t - a) ** 2)
"""
# Without sympy, and with one case, each drawing is quick.
SMALL_RULE = """
from deltagrade_spec import Model, Rule, call, role
class Unit(Model):
    @role
    def output(self, w, X): return w + X
rule = Rule("small", Unit)
@rule.law("output", examples=[1.0])
def output_is_the_formula(w): return call("output", w, 2.0).returns(w + 2)
"""
IMPORTS = """
import pathlib, sys
import numpy as np
here = pathlib.Path(__file__).parent
sys.path.insert(0, str(here.parent / "common"))
import shared
from maths.deep import inner
scale = np.loadtxt(here / ("scale" + ".txt"))
tables = [path.read_text() for path in (here / "tables").glob("*.csv")]
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DELTAGRADE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[: len(text) // 2],
        lambda text: "",
        lambda text: "[]",
        lambda text: text.replace(": 10", ": 20"),
        lambda text: json.dumps(json.loads(text) | {"drawn": {}}),
    ],
    ids=["cut short", "empty", "other JSON", "altered", "missing content"],
)
def test_a_damaged_entry_is_not_used(damage, cache):
    deck_cache.write("hidden-a", DRAWN)
    assert deck_cache.read("hidden-a") == DRAWN
    [path] = cache.iterdir()
    path.write_text(damage(path.read_text()))
    assert deck_cache.read("hidden-a") is None


def test_an_entry_under_another_name_or_of_other_code_is_not_used(cache, monkeypatch):
    deck_cache.write("hidden-a", DRAWN)
    [path] = cache.iterdir()
    shutil.copy(path, path.with_name(path.name.replace("hidden", "public")))
    assert deck_cache.read("public-a") is None
    monkeypatch.setattr(deck_cache, "code_digest", lambda: "other")
    assert deck_cache.read("hidden-a") is None


@linux_only
@pytest.mark.parametrize(("others", "mode"), [([], 0o700), (["notes-of-mine.json"], 0o755)])
def test_entries_are_private_and_so_is_a_folder_with_no_other_use(others, mode, cache):
    cache.mkdir()
    cache.chmod(0o755)
    for name in others:
        (cache / name).touch()
    deck_cache.write("hidden-a", DRAWN)
    [path] = cache.glob("hidden-*")
    assert (path.stat().st_mode & 0o777, cache.stat().st_mode & 0o777) == (0o600, mode)
    path.chmod(0o666)
    assert deck_cache.read("hidden-a") is None


def lab(folder, laws, **files):
    return assignment(
        folder, SETTINGS, solved("output(w, X)", "return w[0] + X @ w[1:]"), laws_py=laws, **files
    )


def test_laws_with_nothing_extra_keep_the_fingerprint_that_stored_results_hold(tmp_path):
    folder = lab(tmp_path / "lab", "import numpy, sympy, fractions, beside" + RULE, beside_py="")
    names = ("assignment.toml", "master.ipynb", "beside.py", "laws.py")
    digests = b"".join(hashlib.sha256((folder / name).read_bytes()).digest() for name in names)
    assert load_assignment(folder).fingerprint == hashlib.sha256(b"lab" + digests).hexdigest()[:32]


def test_the_fingerprint_follows_what_the_laws_import_and_read(tmp_path):
    course = tmp_path / "course"
    folder = lab(course / "lab", IMPORTS + SMALL_RULE)

    def write(name, text):
        (course / name).parent.mkdir(parents=True, exist_ok=True)
        (course / name).write_text(text)

    used = ("common/shared.py", "lab/maths/deep/inner.py", "lab/scale.txt", "lab/tables/a.csv")
    for name in used:
        write(name, "1")
    seen = [load_assignment(folder).fingerprint]
    for name in (*used[:3], "lab/tables/new.csv"):
        write(name, "22")
        seen.append(load_assignment(folder).fingerprint)
    assert len(set(seen)) == 5
    write("lab/notes.txt", "Not used.")
    assert load_assignment(course.rename(tmp_path / "moved") / "lab").fingerprint == seen[-1]
