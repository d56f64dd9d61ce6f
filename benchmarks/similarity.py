"""How `similar` does on made-up classes with planted copies: python benchmarks/similarity.py [SIZE...]

Accuracy is measured on the code alone. With SIZE, the command is timed on the results of a class of that
size, whose marking is skipped because all its answers are right.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from unittest.mock import patch

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from deltagrade.core.results import Submission
from deltagrade.grading.run import grade
from support.classes import COPIERS, hand_in, listed_pairs, made_up_class

# Students in a class, copies of each kind, and classes. The constants were set on seeds below 100.
CLASSES = [(12, 1, 100), (30, 1, 100), (200, 3, 30), (2000, 20, 3)]
FIRST_SEED = 1000


def report(label: str, outcomes: list[tuple[set[frozenset[str]], dict[frozenset[str], str]]]) -> None:
    planted = Counter(kind for _, pairs in outcomes for kind in pairs.values())
    found = Counter(pairs.get(pair, "honest") for listed, pairs in outcomes for pair in listed)
    kinds = ", ".join(f"{kind} {found[kind]}/{planted[kind]}" for kind in COPIERS)
    print(f"{label}: {kinds}; honest pairs listed {found['honest']}", flush=True)


def accuracy() -> None:
    for size, copies, count in CLASSES:
        classes = (made_up_class(size, copies, seed=FIRST_SEED + number) for number in range(count))
        report(f"{count} classes of {size}", [(listed_pairs(work), planted) for work, planted in classes])


def unmarked(marking, deck, jobs, count):
    return (Submission(job.student, "graded", 0, deck.max_score) for job in jobs)


def speed(size: int) -> None:
    work, planted = made_up_class(size, size // 100, seed=FIRST_SEED)
    with tempfile.TemporaryDirectory() as folder, patch("deltagrade.grading.marking.Marking.run", unmarked):
        results = grade("adaline", hand_in(Path(folder, "work"), work), Path(folder, "results")).results
        command = [sys.executable, "-m", "deltagrade", "similar", str(results), "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
            pairs = json.load(run.stdout)["pairs"]
            usage = os.wait4(run.pid, 0)[2]
    listed = {frozenset((pair["first"]["student"], pair["second"]["student"])) for pair in pairs}
    cost = f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss >> 10} MB"
    report(f"{size} students ({cost})", [(listed, planted)])


if __name__ == "__main__":
    for size in sys.argv[1:]:
        speed(int(size))
    if not sys.argv[1:]:
        accuracy()
