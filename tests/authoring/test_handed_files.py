"""The files that go with a handout, and those that must not."""

import json
import os
import re

import pytest

from deltagrade.assignment.loading import load_assignment
from deltagrade.assignment.master import Master
from deltagrade.authoring.audit.leaks import gaps, leaks
from deltagrade.authoring.new.starting import new
from deltagrade.authoring.release import release
from deltagrade.errors import InputError
from support.authoring import NET_INPUT, code, markdown, master_folder, solved
from support.marking import notebook

FILES = dict.fromkeys(["img/a b.png", "img/c.png", "data/x.csv", "data/y.csv", "top.txt", "lib/util.py"], "1")


def load(tmp_path, *cells, files=FILES, settings=""):
    return load_assignment(master_folder(tmp_path / "lab", *cells, files=files, settings=settings))


def tree(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        (markdown('![a](img/a%20b.png "A") ![c](./img/c.png?raw=1)'), ["img/a b.png", "img/c.png"]),
        (
            markdown("<img width=9 src='img/a b.png'>\n\n![c][1]\n\n[1]: img/c.png"),
            ["img/a b.png", "img/c.png"],
        ),
        (markdown("Load `data/x.csv`, and see top.txt."), ["data/x.csv", "top.txt"]),
        (markdown("The tables are in `data/`."), ["data/x.csv", "data/y.csv"]),
        (markdown("The data is on top. ![](https://example.org/img/c.png)"), []),
        (code(r"read_csv('data\\x.csv'); Image('/content/img/c.png')"), ["data/x.csv", "img/c.png"]),
        (code("open(os.path.join('data', 'x.csv'))"), ["data/x.csv"]),
        (code("(Path('data') / 'y.csv').read_text()"), ["data/y.csv"]),
        (code("DATA_DIR = 'data'"), ["data/x.csv", "data/y.csv"]),
        (code("load(f'data/{name}.csv')"), ["data/x.csv", "data/y.csv"]),
        (code("glob('*.txt')"), ["top.txt"]),
        (code("table['data'] = f'{x}'"), []),
        (code("from lib import util"), ["lib/util.py"]),
        (code("sys.path.append('lib')\nimport util"), ["lib/util.py"]),
        (code("%run lib/util.py\n!head top.txt"), ["lib/util.py", "top.txt"]),
        (code("np.savetxt('top.txt', w)\nnp.loadtxt('top.txt')\nplt.savefig('img/c.png')"), []),
        (code(solved("f()", "import lib.util", "return open('data/x.csv')")), []),
        (code("### BEGIN HIDDEN TESTS\nopen('top.txt')\n### END HIDDEN TESTS\nos.listdir('.')"), []),
        (markdown("See assignment.toml and master.ipynb."), []),
    ],
)
def test_what_the_handout_names_goes_with_it(tmp_path, cell, names):
    assignment = load(tmp_path, cell)
    assert (sorted(assignment.files.handed_out), assignment.files.missing) == (names, [])


@pytest.mark.parametrize(("settings", "cell"), [("files = ['data/']", "pass"), ("", "os.listdir('data')")])
def test_a_folder_goes_without_what_is_private(tmp_path, settings, cell):
    names = [
        "x.csv",
        "deep/z.csv",
        "due.csv",
        "answers.csv",
        ".env",
        "old.ipynb",
        "run/results.json",
        "run/grades.csv",
    ]
    test = code("# HIDDEN\nopen(folder + '/due.csv')")
    assignment = load(tmp_path, code(cell), test, files={f"data/{n}": "1" for n in names}, settings=settings)
    assert (
        sorted(assignment.files.handed_out)
        == sorted(assignment.data_files)
        == ["data/deep/z.csv", "data/x.csv"]
    )
    (alarm,) = leaks(assignment, Master(assignment.master), {})
    assert "data/answers.csv, whose name suggests an answer" in alarm.message


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (markdown("![](img/d.png)"), "needs img/d.png, which is not in .* Did you mean 'img/c.png'"),
        (markdown("[the table](table.csv)"), "needs table.csv"),
        (markdown("![](../top.png)"), "outside"),
        (markdown("![](attachment:lost.png)"), "attachment lost.png, which it does not hold"),
        (code("pd.read_csv('data/z.csv')"), "needs data/z.csv"),
    ],
)
def test_a_missing_file_is_named(tmp_path, cell, message):
    assignment = load(tmp_path, cell)
    (alarm,) = gaps(assignment, Master(assignment.master))
    assert re.search(message, alarm.message)


def test_a_name_that_only_a_removed_cell_sets_is_missing(tmp_path):
    assignment = load(
        tmp_path, code("rate, x = 1, 2", tags=["remove-cell"]), code("def f(x): return rate * x")
    )
    (alarm,) = gaps(assignment, Master(assignment.master))
    assert "uses `rate`, but cell 1" in alarm.message


def test_a_file_that_the_notebook_fetches_is_not_missing(tmp_path):
    assert (
        load(tmp_path, code("!wget https://example.org/z.zip\n!unzip z.zip\nopen('z.csv')")).files.missing
        == []
    )


def test_a_picture_leaves_the_fingerprint_alone_and_data_changes_it(tmp_path):
    cells = markdown("![](img/c.png)"), code("open('top.txt')")
    bare, pictured, with_data = (
        load(tmp_path, *cells, files=files).fingerprint
        for files in ({}, {"img/c.png": "1"}, {"top.txt": "1"})
    )
    assert bare == pictured != with_data


def test_renaming_a_file_in_a_folder_changes_the_fingerprint(tmp_path):
    before = load(tmp_path, NET_INPUT, settings="files = ['data']").fingerprint
    (tmp_path / "lab/data/y.csv").rename(tmp_path / "lab/data/z.csv")
    assert load_assignment(tmp_path / "lab").fingerprint != before


@pytest.mark.parametrize("source", ["lab", "lab/master.ipynb"])
def test_new_copies_all_privately_and_release_hands_out_the_question(tmp_path, source):
    pictures = {name: {"image/png": text} for name, text in (("ask.png", "QUJD"), ("key.png", "S0VZ"))}
    question = markdown("![](img/c.png) ![](attachment:ask.png)\n\n**SOLUTION:** ![](attachment:key.png)")
    cells = [
        question | {"attachments": pictures},
        code("import lib.util\n%run setup.ipynb"),
        NET_INPUT,
        code("# HIDDEN\nopen('data/y.csv')"),
    ]
    setup = notebook("x = 1\ny = 4217 # SOLUTION").decode()
    load(tmp_path, *cells, files=FILES | {"lib/util.py": "open('data/x.csv')", "setup.ipynb": setup})
    (tmp_path / "lab/assignment.toml").write_text(
        'notebook = "master.ipynb"\n' + (tmp_path / "lab/assignment.toml").read_text()
    )
    copy = new(tmp_path / "copy", tmp_path / source, seed=1).assignment.folder
    given = ["copy.ipynb", "data/x.csv", "img/c.png", "lib/util.py", "setup.ipynb"]
    assert tree(copy) == sorted([*given, "assignment.toml", "data/y.csv"])
    handout = json.loads(release(copy, tmp_path / "out").read_bytes())
    assert tree(tmp_path / "out") == given
    assert handout["cells"][0]["attachments"] == {"ask.png": {"image/png": "QUJD"}}
    assert "y = ..." in (tmp_path / "out/setup.ipynb").read_text()
    if os.name == "posix":
        assert not any(path.stat().st_mode & 0o077 for path in (copy, *copy.rglob("*")))
        usual = (tmp_path / "lab/top.txt").stat().st_mode
        assert {(tmp_path / "out" / name).stat().st_mode for name in given} == {usual}


def test_release_replaces_its_own_files_and_nobody_elses(tmp_path):
    out = tmp_path / "out"

    def release_with(files, out=out):
        return release(load(tmp_path, NET_INPUT, files=files, settings=f"files = {list(files)}"), out)

    release_with({"a.csv": "1", "b.csv": "1"})
    release_with({"a.csv": "2"})
    assert (tree(out), (out / "a.csv").read_text()) == (["a.csv", "lab.ipynb"], "2")
    (out / "a.csv").write_text("edited")
    with pytest.raises(InputError, match="not as `release` wrote it"):
        release_with({"a.csv": "3"})
    assert (out / "a.csv").read_text() == "edited"
    with pytest.raises(InputError, match="would destroy"):
        release_with({"a.csv": "3", "sub/a.csv": "3"}, tmp_path / "lab/sub")
