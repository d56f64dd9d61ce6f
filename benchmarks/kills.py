"""Kills `deltagrade grade` at random moments, runs it again, and compares with a run left in peace.

    python benchmarks/kills.py [--kills 50] [--students 40] [--seed 0]

Every other trial starts from nothing. The rest add resubmissions and late arrivals to results that already
hold manual marks, comments and overrides.
"""

import argparse
import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from deltagrade.assignment.decks import hidden_deck
from deltagrade.assignment.loading import SETTINGS_FILE, load_assignment
from deltagrade.errors import InputError
from deltagrade.gradebook import Gradebook

QUESTION = '\n[[questions]]\nid = "why"\nprompt = "Why does the error fall?"\npoints = 10\n'
SPOILERS = ("", "def error(w, X, t): return 0", "def train(w, X, t, eta, epochs): return w")


def write_download(path: Path, solution: str, students: int, *, resubmit: bool) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for student in range(1, students + 1):
            attempt = 2 if resubmit and student % 2 else 1
            sources = solution, SPOILERS[student * attempt % 3], f"# {student}, attempt {attempt}"
            notebook = {"cells": [{"cell_type": "code", "source": source} for source in sources]}
            archive.writestr(f"student_{student}_{attempt}00{student}_hw.ipynb", json.dumps(notebook))


def start(work: Path, download: str, results: Path) -> subprocess.Popen[str]:
    arguments = ["grade", work / "adaline", work / download, "--out", results]
    return subprocess.Popen(
        [sys.executable, "-m", "deltagrade", *arguments], stdout=subprocess.PIPE, text=True
    )


def finish(run: subprocess.Popen[str]) -> str:
    output = run.communicate()[0]
    if run.returncode:
        sys.exit(f"grade exited with status {run.returncode}")
    return output


def state(results: Path) -> object:
    with Gradebook.open(results) as book:
        files = [(results / name).read_bytes() for name in ("results.json", "grades.csv", "files.csv")]
        names = sorted(path.name for path in results.iterdir())
        return files, names, book.history(), book._sql("PRAGMA integrity_check")


def markings(results: Path) -> int:
    try:
        with Gradebook.open(results) as book:
            return int(book._sql("SELECT count(*) FROM markings")[0][0])
    except InputError:  # Killed before there was a gradebook.
        return 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option, default in (("--kills", 50), ("--students", 40), ("--seed", 0)):
        parser.add_argument(option, type=int, default=default)
    options = parser.parse_args()
    chance = random.Random(options.seed)
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        shutil.copytree(load_assignment("adaline").folder, work / "adaline")
        with (work / "adaline" / SETTINGS_FILE).open("a", encoding="utf-8") as settings:
            settings.write(QUESTION)
        solution = hidden_deck(load_assignment(work / "adaline")).solution
        write_download(work / "first.zip", solution, options.students // 2, resubmit=False)
        write_download(work / "second.zip", solution, options.students, resubmit=True)
        finish(start(work, "first.zip", work / "marked"))
        with Gradebook.open(work / "marked") as book:
            for each in book.students():
                book.mark_question(each.id, "why", chance.randint(0, 10), comment="Read.")
                book.comment(each.id, "See me.")
            book.override("1", 77, reason="Appeal")
        (work / "empty").mkdir()

        clean = {}
        for origin in ("empty", "marked"):
            results = shutil.copytree(work / origin, work / f"clean-{origin}")
            began = time.monotonic()
            finish(start(work, "second.zip", results))
            clean[origin] = time.monotonic() - began, state(results), markings(results)

        kills = midway = 0
        while kills < options.kills:
            origin = ("marked", "empty")[kills % 2]
            seconds, expected, needed = clean[origin]
            results = shutil.copytree(work / origin, work / "trial")
            run = start(work, "second.zip", results)
            time.sleep(chance.uniform(0, seconds))
            run.kill()
            run.communicate()
            if run.returncode:  # Else it had finished, and that is no kill.
                kills += 1
                if (results / "results.json").exists():
                    json.loads((results / "results.json").read_bytes())
                # On a copy, so that the rerun meets the files just as the kill left them.
                done = markings(shutil.copytree(results, work / "copy"))
                midway += markings(work / origin) < done < needed
                shutil.rmtree(work / "copy")
                finish(start(work, "second.zip", results))
                if state(results) != expected or markings(results) != needed:
                    sys.exit(f"Kill {kills}: the results differ from a clean run's, or work was done twice.")
            shutil.rmtree(results)
    print(f"{kills} kills, {midway} of them partway through marking: every rerun equals the clean run.")


if __name__ == "__main__":
    main()
