import shutil

import pytest
from click.testing import CliRunner

from deltagrade.cli import app
from deltagrade.errors import InputError
from deltagrade.gradebook import Gradebook, final_mark
from deltagrade.gradebook.conflicts import open_conflicts, settle
from deltagrade.gradebook.merging import merge
from deltagrade.gradebook.sharing import write_shares
from support.sample_class import resubmit, results_in, written


@pytest.fixture
def results(tmp_path):
    return results_in(tmp_path, questions=True)


def share_for(results, name):
    [share] = write_shares(results, results.parent / "shares", [name])
    return share


def give(folder, points, student="s01"):
    with Gradebook.open(folder) as book:
        book.mark_question(student, "why-linear", points, author=folder.name)


def standing(results):
    with Gradebook.open(results) as book:
        entry = book.standing("s01")["manual", "why-linear"]
        rivals = [rival.points for conflict in open_conflicts(book) for rival in conflict.rivals]
        return entry.points, entry.author, rivals


def run(*arguments):
    outcome = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert outcome.exit_code == 0
    return outcome.output


def test_shares_divide_the_class_and_merge_with_their_authors(results, tmp_path):
    run("share", results, "--to", "ta-1", "--to", "ta-2", "--out", tmp_path / "shares")
    dealt = {}
    for share in (tmp_path / "shares").iterdir():
        with Gradebook.open(share) as book:
            dealt[share.name] = [student.id for student in book.students()]
        for student in dealt[share.name]:
            give(share, 2, student)
    assert dealt == {"ta-1": ["s01", "s03", "s06", "s08"], "ta-2": ["s02", "s04", "s07"]}
    assert b"no gradient" in (tmp_path / "shares/ta-1/gradebook.sqlite").read_bytes()
    assert b"no gradient" not in (tmp_path / "shares/ta-2/gradebook.sqlite").read_bytes()
    attached = shutil.copy(tmp_path / "shares/ta-2/gradebook.sqlite", tmp_path / "gradebook (1).sqlite")
    assert run("merge", results, tmp_path / "shares/ta-1", attached) == (
        "ta-1: 4 new entries\nta-2: 3 new entries\n\nEach person's mean mark (2):\n"
        "  why-linear, ta-1: 2/5 over 4\n  why-linear, ta-2: 2/5 over 3\n"
    )
    assert "nothing new" in run("merge", results, attached)
    with Gradebook.open(results) as book:
        marked = [(entry.author, entry.student) for entry in book.history()]
    assert marked == [(name, student) for name in sorted(dealt) for student in dealt[name]]


def test_a_correction_is_no_conflict(results):
    give(results, 1)
    share = share_for(results, "ta-1")
    for points in (2, 3):
        give(share, points)
        assert merge(results, [share]).conflicts == []
        assert standing(results) == (points, "ta-1", [])
    give(results, 4)
    merge(results, [share])
    assert standing(results) == (4, "results", [])


def test_conflicts_keep_every_side_until_one_is_chosen(results):
    shares = [share_for(results, f"ta-{number}") for number in (1, 2, 3)]
    for folder, points in zip([results, *shares], (1, 2, 3, 1), strict=True):
        give(folder, points)
    assert "s01, why-linear: 1/5 by results against 2/5 by ta-1 against 3/5 by ta-2" in run(
        "merge", results, *shares
    )
    give(shares[0], 2.5)
    [conflict] = merge(results, shares).conflicts
    assert standing(results) == (1, "results", [3, 2.5])
    with Gradebook.open(results) as book:
        settle(book, conflict.rivals[0].id, "lecturer")
        assert {entry.author for entry in book.history()} == {"results", "ta-1", "ta-2", "ta-3", "lecturer"}
    assert merge(results, shares).conflicts == []
    assert standing(results) == (3, "lecturer", [])


def test_marks_on_replaced_work_and_other_decisions_are_reported(results):
    share = share_for(results, "ta-1")
    give(share, 2)
    with Gradebook.open(share) as book:
        book.override("s02", 100, reason="Generous")
        book.enter("", "weight", "why-linear", 0)
    resubmit(results, "s01", written("Another answer."))
    merged = merge(results, [share])
    assert [entry.student for entry in merged.stale + merged.overrides + merged.declined] == [
        "s01",
        "s02",
        "",
    ]
    with Gradebook.open(results) as book:
        assert final_mark(book, "s01").out_of == 117


def test_one_unusable_share_stops_the_whole_merge(results, tmp_path):
    good, foreign = share_for(results, "ta-1"), share_for(results_in(tmp_path / "other"), "ta-1")
    give(good, 2)
    (tmp_path / "share.zip").write_bytes(b"PK\x03\x04")
    (tmp_path / "cut.sqlite").write_bytes((good / "gradebook.sqlite").read_bytes()[:9000])
    for bad, message in {
        foreign: "not a share that was made from",
        tmp_path / "share.zip": "unzipped",
        tmp_path / "cut.sqlite": "cut.sqlite cannot be merged",
        tmp_path / "absent": "There is no",
    }.items():
        with pytest.raises(InputError, match=message):
            merge(results, [good, bad])
    with Gradebook.open(results) as book:
        assert book.history() == []


def test_sharing_overwrites_nothing_and_names_its_refusals(results):
    share = share_for(results, "ta-1")
    for names, questions, message in [
        (["ta-1"], [], "may hold marks"),
        (["a", "A"], [], "a name of their own"),
        (["a"], ["why-liner"], "Did you mean 'why-linear'"),
        (list("abcdefgh"), [], "7 notebooks"),
    ]:
        with pytest.raises(InputError, match=message):
            write_shares(results, share.parent, names, questions=questions)
    assert share_for(results, "../out").parent == share.parent


def test_a_mark_in_conflict_is_held_until_it_is_settled_or_overridden(results):
    def mark():
        with Gradebook.open(results) as book:
            return final_mark(book, "s01")

    with Gradebook.open(results) as book:
        book.mark_question("s01", "error-plot", 1)
    shares = [share_for(results, name) for name in ("ta-1", "ta-2")]
    give(results, 1)
    agreed = mark().total
    with Gradebook.open(shares[0]) as book:
        book.mark_question("s01", "why-linear", 1, comment="Other words, same points")
    assert len(merge(results, shares[:1]).conflicts) == 1
    assert mark().total == agreed
    give(shares[1], 3)
    [conflict] = merge(results, shares).conflicts
    assert (mark().total, mark().held) == (None, "conflict: Two marks disagree (why-linear).")
    with Gradebook.open(results) as book:
        book.override("s01", 50, reason="Agreed")
        assert mark().total == 50
        book.withdraw("s01", "override")
        settle(book, conflict.rivals[-1].id, "lecturer")
    assert mark().total == agreed + 2
    assert CliRunner().invoke(app, ["explain", str(results), "s01"]).output.count("results: manual") == 1
