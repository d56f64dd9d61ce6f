from pathlib import Path

import pytest

from deltagrade.errors import InputError
from deltagrade.gradebook import Gradebook, write_outputs
from support.course import blackboard, finals, rows, run, work
from support.downloads import put

RESULTS = Path("results")
SENT = {
    blackboard("ann", "04-1000"): work(),
    blackboard("ann", "05-1000"): work(error=False),
    blackboard("ann", "06-1000"): work(net=False),
    blackboard("bob", "05-1000"): work(net=False),
    blackboard("bob", "07-1000"): work(),
    blackboard("cy", "06-1000"): work(),
    blackboard("cy", "08-1000"): work(top="Tidied"),
}


def grade(lab, files, *options, name="in", results=RESULTS):
    return run("grade", lab, put(Path(name), files), "--out", results, *options)


def deadline(*options, due="2027-03-05", results=RESULTS):
    return run("deadline", results, "--due", due, "--zone", "UTC", "--percent", 10, *options)


def mark(student, points):
    with Gradebook.open(RESULTS) as book:
        book.mark_question(student, "why", points)
        write_outputs(book)


@pytest.mark.parametrize("together", [True, False])
def test_each_rule_whether_the_attempts_come_together_or_apart(lab, together):
    for part in [SENT] if together else [dict([each]) for each in reversed(SENT.items())]:
        grade(lab(), part | {blackboard("di", "01-1000"): work()}, name="".join(part)[:40])
    deadline()
    for rule, due in {"latest": [50, 80, 70], "on-time": [40, 60, 70], "best": [100, 80, 90]}.items():
        grade(lab(), {blackboard("di", "01-1000"): work()}, "--attempt", rule)
        assert list(finals(RESULTS).values()) == [*due, 100]
    deadline("--percent", 25)
    assert (finals(RESULTS)["bob"], rows(RESULTS)["bob"]["score"]) == (60, "60")
    assert "Attempt 1 of 2 counts: the best after lateness." in run("explain", RESULTS, "bob")


def test_a_choice_by_hand_stands_until_more_work_comes(lab):
    grade(lab(), SENT)
    listing = run("attempts", RESULTS, "ann", "--use", 1)
    assert (
        "* 1. 2027-03-04 10:00: 100 automatic" in listing and "  2. 2027-03-05 10:00: 40 automatic" in listing
    )
    grade(lab(), SENT)
    assert finals(RESULTS)["ann"] == 100
    grade(lab(), {blackboard("ann", "09-1000"): work(net=False, top="Again")}, name="late")
    assert finals(RESULTS)["ann"] == "attempt"
    run("attempts", RESULTS, "ann", "--withdraw")
    assert finals(RESULTS)["ann"] == 60
    with pytest.raises(InputError, match="attempts 1 to 4"):
        run("attempts", RESULTS, "ann", "--use", 5)


def test_the_last_on_time_waits_for_a_deadline_and_may_be_a_partners(lab):
    put(Path(), {"groups.csv": "group,student\nA,bob\nA,cy\n"})
    grade(lab(), SENT, "--attempt", "on-time", "--groups", "groups.csv")
    assert set(finals(RESULTS).values()) == {"attempt"}
    deadline()
    assert finals(RESULTS) == {"ann": 40, "bob": 60, "cy": 60}
    assert "the extension is for them all" in run("extend", RESULTS, "cy", "--until", "2027-03-06")
    assert finals(RESULTS) == {"ann": 40, "bob": 100, "cy": 100}


def test_an_attempt_that_earns_nothing_does_not_quietly_count(lab):
    sent = {blackboard("ann", "05-1000"): work(False, False), blackboard("ann", "06-1000"): work()}
    grade(lab(), sent, "--attempt", "on-time")
    deadline()
    assert finals(RESULTS) == {"ann": "attempt"}


def test_a_time_that_was_given_for_an_attempt_stays_with_it(lab):
    for name, notebook, time in (
        ("ann_7_91_hw", work(net=False), "05 10:00"),
        ("ann_LATE_7_92_hw", work(), "12 10:00"),
    ):
        grade(lab(), {f"{name}.ipynb": notebook}, "--attempt", "best", name=name)
        if "LATE" in name:
            assert finals(RESULTS) == {"7": "late"}
        deadline("--times", put(Path(), {"times.csv": f"id,time\n7,2027-03-{time}\n"}) / "times.csv")
    assert (finals(RESULTS), rows(RESULTS)["7"]["late"]) == ({"7": 60}, "")


def test_the_best_is_held_while_another_attempts_answer_could_beat_it(lab):
    sent = {
        blackboard("ann", "05-1000"): work(answer="Later."),
        blackboard("ann", "06-1000"): work(answer="It is smooth."),
    }
    grade(lab(question=True), sent, "--attempt", "best")
    deadline("--percent", 5)
    mark("ann", 6)
    assert finals(RESULTS) == {"ann": 96}
    mark("ann", 0)
    assert finals(RESULTS) == {"ann": "attempt"}
    run("attempts", RESULTS, "ann", "--use", 2)
    assert finals(RESULTS) == {"ann": "changed-answer"}
    mark("ann", 10)
    assert finals(RESULTS) == {"ann": 95}


def test_slip_days_are_previewed_spent_once_and_given_back(lab):
    term = Path("r1"), Path("r2")
    for results, due in zip(term, ("2027-03-05", "2027-03-06"), strict=True):
        grade(lab(name=f"hw-{results}"), SENT, results=results)
        deadline(due=due, results=results)

    def of_bob():
        return [finals(results)["bob"] for results in term]

    assert "bob, hw-r1: 2" in run("term", *term, "--slip-days", 2) and of_bob() == [80, 90]
    run("term", *reversed(term), "--slip-days", 2, "--apply")
    assert of_bob() == [100, 90]
    with pytest.raises(InputError, match="spent over hw-r1 too"):
        run("term", term[1], "--apply")
    run("extend", term[0], "bob", "--until", "2027-03-07")
    assert ["bob", "100", "100", "200", "200", "1", "1"] in map(
        str.split, run("term", *term, "--apply").splitlines()
    )
    history = run("explain", term[0], "bob")
    assert "extension slip days 2 2027-03-07T23:59" in history and "extension slip days withdrawn" in history
    with pytest.raises(InputError, match="would destroy"):
        run("term", *term, "--out", term[1] / "grades.csv")


@pytest.mark.parametrize("rule", ["best", "on-time"])
def test_slip_days_go_to_a_late_attempt_only_if_it_is_then_better(lab, rule):
    good, poor = work(), work(net=False)
    sent = {blackboard("up", "05-1000"): poor, blackboard("up", "07-1000"): good}
    sent |= {blackboard("down", "05-1000"): good, blackboard("down", "07-1000"): poor}
    run("grade", lab(), put(Path("sent"), sent), "--out", "r", "--attempt", rule)
    run("deadline", "r", "--due", "2027-03-05", "--zone", "UTC", "--percent", 45)
    assert "spent (" not in run("term", "r", "--slip-days", 1)
    assert "spent (1):\n  up, " in run("term", "r", "--slip-days", 3, "--apply")
    assert finals(Path("r")) == {"down": 100, "up": 100}
    assert "spent (" not in run("term", "r", "--apply")
