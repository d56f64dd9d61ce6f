import json
import random
import subprocess
import sys

import numpy as np
import pytest

from deltagrade.assignment.loading import load_assignment, shipped_names
from deltagrade.assignment.master import Master
from deltagrade.authoring.release import release
from deltagrade.core.deck import Deck
from deltagrade.errors import InputError
from deltagrade.gradebook import Gradebook, receiving
from deltagrade.grading.run import grade
from deltagrade.lms.choosing import choose
from deltagrade.lms.download import open_download
from deltagrade.notebook.reading import read_cells
from deltagrade.reporting.feedback.pages import write_feedback
from deltagrade.reporting.similarity.comparing import similar
from deltagrade.reporting.similarity.evidence import passages
from deltagrade.reporting.similarity.pairing import Pairing
from deltagrade.reporting.similarity.rarity import OwnCode
from deltagrade.reporting.similarity.tokens import pieces
from support.classes import disguised, hand_in, honest, listed_pairs, made_up_class
from support.downloads import put
from support.marking import deck_of, notebook

HOSTILE = "# </pre><script>alert(1)</script> \x1b[2J [bold]stays as text"
OWN_WAY = """def train(w, X, t, eta, epochs):
    history, done = [list(w)], 0
    while done < epochs * len(t):
        place = done % len(t)
        history.append(delta_step(np.asarray(history[-1], float), X[place, :], float(t[place]), eta))
        done += 1
        if len(history) > 2 and not np.isfinite(history[-1]).all():
            raise OverflowError(f"diverged after {done // len(t)} epochs")
        del history[:-2]
    assert done == max(epochs, 0) * X.shape[0]
    return np.asarray(history.pop(), dtype=np.float64).reshape(-1)"""


def code_of_master(name):
    return [
        cell.source
        for cell in read_cells(load_assignment(name).master.read_bytes(), "m.ipynb")
        if cell.kind == "code"
    ]


def runs(*cells):
    return OwnCode.of(pieces(cells)).runs[0]


def wrong(cells, error, batch):
    """With two faults that nobody else has, under whatever wording."""
    return [*cells, f"def error(w, X, t):\n    {error}", f"def batch_step(w, X, t, eta):\n    {batch}"]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("course"), random.Random(7)
    work, _ = made_up_class(24, seed=1)
    work["source"] = [f"{cell}\n    {HOSTILE}" if at == 3 else cell for at, cell in enumerate(honest(rng))]
    work["<b>copier"] = disguised(work["source"], rng)
    work["partner1"] = work["partner2"] = honest(rng)
    work["leak"] = disguised(code_of_master("adaline"), rng)
    work["bug1"] = wrong(honest(rng), "return abs(t - X[:, 0]).max()", "return np.roll(w, 1) + eta")
    work["bug2"] = wrong(honest(rng), "return max(np.abs(X.T[0] - t))", "return eta + np.r_[w[-1], w[:-1]]")
    work["blank1"] = work["blank2"] = [cell for cell in deck_of("adaline").handout if cell.startswith("def ")]
    last_year = {"old1": honest(rng)}
    last_year["old2"], work["heir"] = last_year["old1"], disguised(last_year["old1"], rng)
    hand_in(folder / "work", work).joinpath("broken.ipynb").write_text("{")
    (folder / "groups.csv").write_text("group,student\nA,partner1\nA,partner2\n")
    grade("adaline", folder / "work", folder / "now", groups=folder / "groups.csv")
    grade("adaline", hand_in(folder / "old", last_year), folder / "before")
    return folder


def named(comparison):
    return {frozenset((pair.first.student, pair.second.student)): pair for pair in comparison.pairs}


def test_copies_are_listed_and_nobody_else(course):
    found = named(similar(course / "now"))
    assert set(found) == {frozenset(p) for p in [("source", "<b>copier"), ("leak", ""), ("bug1", "bug2")]}
    assert found[frozenset(("bug1", "bug2"))].same_failures == ["batch_step", "error"]
    assert [value.function for value in found[frozenset(("bug1", "bug2"))].wrong_values] == [
        "batch_step",
        "error",
    ]
    copy = found[frozenset(("source", "<b>copier"))]
    assert copy.share == 1
    for passage in copy.passages:
        assert passage.first[0].text.split("(")[0][-8:] == passage.second[0].text.split("(")[0][-8:]
        assert any(line.shared for line in passage.first) and any(line.shared for line in passage.second)


def test_earlier_terms_are_compared_with_this_one_only(course):
    comparison = similar(course / "now", [course / "before"])
    earlier = {(pair.first.student, pair.second.student) for pair in comparison.pairs if pair.second.term}
    assert earlier == {("heir", "old1"), ("heir", "old2")}
    with pytest.raises(InputError, match="this term's"):
        similar(course / "now", [course / "now"])


def test_the_command_keeps_text_as_text_and_changes_no_mark(course):
    def run(*options):
        command = [sys.executable, "-m", "deltagrade", "similar", course / "now", *options]
        return subprocess.check_output(command, text=True)

    kept = [(course / "now" / name).read_bytes() for name in ("gradebook.sqlite", "grades.csv")]
    printed = run("--earlier", course / "before", course / "before", "--show", "9")
    assert "<b>copier" in printed and "[bold]" in printed and "\x1b" not in printed
    page = (course / "now/similar.html").read_text()
    assert "&lt;script&gt;" in page and "<mark>" in page
    assert "The same wrong result from <code>error</code>" in page and "<details" not in page
    assert 'href="similar.html"' in write_feedback(course / "now").read_text()
    assert (course / "now/similar.html").read_text() == page
    assert "<script" not in page and "<b>copier" not in page
    assert len(json.loads(run("--json"))["pairs"]) == 3
    assert kept == [(course / "now" / name).read_bytes() for name in ("gradebook.sqlite", "grades.csv")]


@pytest.mark.parametrize("name", shipped_names())
def test_each_master_is_found_as_it_is_and_as_it_is_released(name, tmp_path):
    """Nothing is run: comparing needs only the work, and the deck's text."""
    path = load_assignment(name).master
    master, worked = Master(path), release(name, tmp_path / "worked", solution=True)
    deck = Deck(
        name,
        "",
        "1",
        {},
        [],
        {},
        {},
        {},
        handout=[cell.blank for cell in master.cells],
        solution=master.solution,
    )
    work = {f"s{number}.ipynb": path.read_bytes() for number in range(3)} | {
        "next-year.ipynb": worked.read_bytes()
    }
    work["honest.ipynb"] = notebook(*(f"def f{n}(a):\n    return a * {n} + 1" for n in range(3)))
    with (
        open_download([put(tmp_path / "work", work)], name, ()) as sent,
        Gradebook.open(tmp_path / "out", create=True) as book,
    ):
        receiving.keep_deck(book, deck)
        for sender in sent.senders:
            receiving.receive(book, sender, choose(sender, ()), "", None)
    assert [author.student for author in similar(tmp_path / "out").with_solution] == [
        "next-year",
        "s0",
        "s1",
        "s2",
    ]


def test_code_that_is_cut_short_says_so():
    long = "def f(a):\n" + "".join(f"    a = a * {n} + len(str(a))\n" for n in range(99)) + "    return a"
    code = pieces(
        [long.replace("a * 1 +", "1 + " * 100), *(f"def g{n}(a):\n    return a + {n}" for n in range(9))]
    )
    [first, *_], more = passages(code, code, (OwnCode.of(code),) * 2, np.arange(20.0, 10, -1), (), ())
    assert (first.first[-1].text, more) == ("… 21 more lines not shown", 2)
    assert first.first[2].text.endswith("more characters")


@pytest.mark.parametrize("size", [1, 2, 5, 30, 300])
def test_a_class_of_honest_short_answers_lists_nobody(size):
    assert listed_pairs(made_up_class(size, seed=size, terse=True)[0]) == set()


def test_an_answer_that_much_of_the_class_gives_is_not_evidence():
    work, _ = made_up_class(60, seed=2)
    textbook = work["s00000"]
    assert listed_pairs(work | {"a": textbook}) == {frozenset(("s00000", "a"))}
    assert listed_pairs(work | {f"a{n}": textbook for n in range(20)}) == set()


def test_a_ring_does_not_hide_behind_its_own_copies():
    work, _ = made_up_class(100, seed=3)
    ring = {f"ring{n}": disguised(work["s00000"], random.Random(n)) for n in range(7)}
    assert set().union(*listed_pairs(work | ring)) == {"s00000", *ring}


def test_one_long_function_is_enough():
    work, _ = made_up_class(60, seed=4)
    work["s00000"][5], [work["s00001"][5]] = OWN_WAY, disguised([OWN_WAY], random.Random(0))
    assert listed_pairs(work) == {frozenset(("s00000", "s00001"))}


def test_names_layout_and_comments_do_not_matter_but_structure_does():
    original = runs("def f(a, b):\n    return a - b * 2")
    assert np.array_equal(original, runs('def g(x,y):  # note\n  """Doc."""\n  return x-y*2.0'))
    assert not np.array_equal(original, runs("def f(a, b):\n    return b - a * 2"))


@pytest.mark.parametrize(
    "junk", ["", "'''", '"\\' * 10**5, "(" * 10**6, "1" * 10**5, "٣.²", "def \n" * 10**3], ids=range(7)
)
def test_any_text_can_be_compared(junk):
    texts = [OwnCode.of(pieces([junk])) for _ in range(2)]
    pairing = Pairing(texts, [set(), set()])
    assert pairing.candidates() <= {(0, 1)}
    assert pairing.match(0, 1, 1) is None
