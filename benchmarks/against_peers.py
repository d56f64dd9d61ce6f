"""The workloads that nbgrader and otter-grader can also do."""

import json
import statistics
import sys
from pathlib import Path

from peers import ASSERTS, Nbgrader, Otter
from timing import CORES, WORK, deltagrade, fresh, median_of, row, table, timed

from deltagrade.demo.sample_class import SampleStudent, write_class

EXPERIMENT_SECONDS = 2
# Runs for a set time on the CPU, so that what is left over is each grader's own.
EXPERIMENT = f"""
import time
until, weights = time.process_time() + {EXPERIMENT_SECONDS}, np.zeros(2)
while time.process_time() < until:
    for row, target in zip(X_and, t_and):
        weights += 0.01 * (target - row @ weights) * row
"""

_LIVE_CHECK = """
import json, sys, time
sources = ["".join(cell["source"]) for cell in json.load(open(sys.argv[1]))["cells"] if cell["cell_type"] == "code"]
for source in sources:
    if "b64decode" in source or source.startswith("def "):
        exec("import numpy as np\\n" + source)
began = time.perf_counter()
report = self_check.report()
assert report.submission.score == 100
open(sys.argv[2], "w").write(str(time.perf_counter() - began))
"""


def sample(name: str, count: int, seed: int, extra: str = "") -> tuple[Path, list[SampleStudent]]:
    folder = fresh(name)
    students = write_class(folder, count, seed)
    for path in folder.iterdir() if extra else ():
        saved = json.loads(path.read_bytes())
        saved["cells"].append({"cell_type": "code", "source": extra})
        path.write_text(json.dumps(saved))
    return folder, students


def grade(folder: Path, students: list[SampleStudent], **environment: str) -> float:
    """Times a first run into new results, and confirms that exactly the wrong students lost marks."""
    results = fresh("results")
    took = timed(deltagrade("grade", "adaline", folder, "--out", results), **environment)
    marked = json.loads((results / "results.json").read_bytes())["submissions"]
    assert {each["student"] for each in marked if each["score"] < 100} == {s.id for s in students if s.wrong}
    assert all(sum(check["cases"] for check in each["checks"]) >= 500 for each in marked)
    return took


def _peers(students: list[SampleStudent], extra: str = "") -> tuple[Nbgrader, list[float]]:
    peers, times = (Nbgrader(students, extra), Otter(students, extra)), []
    for peer in peers:
        times.append(peer.grade())
        totals = peer.totals()
        assert len(totals) == len(students) and totals.count(len(ASSERTS)) >= sum(
            not s.wrong for s in students
        )
    return peers[0], times


def _compare(workload: str, ours: float, theirs: list[float]) -> None:
    shown = [f"{seconds:.2f} s" for seconds in theirs] + ["–"] * (2 - len(theirs))
    row(workload, f"{ours:.2f} s", *shown, f"{min(theirs) / ours:.1f}×")


def run(seed: int, shrink: int) -> None:
    """`shrink` divides each class's size, for a quick trial."""
    grade(*sample("class", 2, seed))  # Draws the deck.
    table("Workload", "deltagrade", "nbgrader", "otter", "Faster peer ÷ deltagrade")

    folder, students = sample("class", 200 // shrink, seed)
    ours = statistics.median(grade(folder, students) for _ in range(3))
    nbgrader, theirs = _peers(students)
    _compare(f"{len(students)} notebooks, deck already drawn", ours, theirs)
    pages = timed(deltagrade("feedback", WORK / "results"))
    _compare("Their feedback pages", pages, [nbgrader.feedback()])
    _compare(
        "`audit adaline`, against nbgrader on 20 notebooks",
        timed(deltagrade("audit", "adaline")),
        [theirs[0] * 20 / len(students)],
    )

    validate, own = median_of(5, nbgrader.validate(students[0])), folder / f"{students[0].id}.ipynb"
    _compare("`check`, against `nbgrader validate`", median_of(5, deltagrade("check", own, own)), [validate])
    timed([sys.executable, "-c", _LIVE_CHECK, own, WORK / "live"])
    _compare("`self_check()`, against `nbgrader validate`", float((WORK / "live").read_text()), [validate])

    folder, students = sample("class", 30 // shrink, seed + 1)
    ours = grade(folder, students, DELTAGRADE_CACHE=str(fresh("empty-cache")))
    _compare(f"{len(students)} notebooks, nothing cached", ours, _peers(students)[1])

    folder, students = sample("class", 2 * (25 // shrink), seed + 2, EXPERIMENT)
    theirs_alone = len(students) * EXPERIMENT_SECONDS / CORES
    ours, theirs = grade(folder, students), _peers(students, EXPERIMENT)[1]
    beyond = f"{len(students)} notebooks with {EXPERIMENT_SECONDS} s of experiments each: time beyond those"
    _compare(beyond, ours - theirs_alone, [seconds - theirs_alone for seconds in theirs])
