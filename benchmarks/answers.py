"""Marks a folder of right and wrong answers to the shipped assignments, on several seeds and the self-check.

The folder holds ASSIGNMENT/right_NAME.py and ASSIGNMENT/wrong_NAME.py, each a whole solution. Every wrong
answer is printed with its first line and its diagnosis, so that a reader can judge whether the name is right.
"""

import argparse
import json
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from deltagrade.assignment.decks import hidden_deck, public_deck
from deltagrade.assignment.loading import SETTINGS_FILE, load_assignment, shipped_folder
from deltagrade.core.deck import Deck
from deltagrade.core.marking.scorer import Scorer
from deltagrade.core.results import Submission
from deltagrade.grading.jobs import Job, mark_job
from deltagrade.sandbox.fork_server import NATIVE_MECHANISM, ForkServer


def decks_of(name: str, seeds: int) -> list[Deck]:
    """The shipped hidden deck, those of further seeds, and last the self-check's."""
    decks = [hidden_deck(load_assignment(name))]
    for seed in range(1, seeds):
        with tempfile.TemporaryDirectory() as scratch:
            settings = shutil.copytree(shipped_folder() / name, Path(scratch, name)) / SETTINGS_FILE
            text = settings.read_text(encoding="utf-8")
            settings.write_text(re.sub(r"(?m)^seed = .*", f"seed = {seed}", text), encoding="utf-8")
            decks.append(hidden_deck(load_assignment(settings.parent)))
    return [*decks, public_deck(load_assignment(name))]


def tally(answer: Path, marked: list[Submission]) -> Counter[str]:
    """What one answer adds to the totals. It is printed, unless it is right and is marked so."""
    is_right, lost = answer.name.startswith("right"), [each.score < each.max_score for each in marked]
    scores = [each.score for each in marked]
    names = sorted({check.mistake for check in marked[0].checks if check.mistake})
    # The self-check gives no follow-through marks, so only its verdict is compared.
    agrees = len(set(lost)) == 1 and len(set(scores[:-1])) == 1
    if any(lost) or not is_right:
        fault = answer.read_text(encoding="utf-8").partition("\n")[0]
        shown = f"{scores[0]:g}" if agrees else f"DISAGREE {scores}"
        print(f"{answer.parent.name}/{answer.stem}: {shown} {names} {fault}", flush=True)
    if is_right:
        return Counter({"right": 1, "right, marked down on some deck": any(lost), "agreeing": agrees})
    return Counter({"wrong": 1, "caught": lost[0], "named": bool(names), "agreeing": agrees})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("assignments", nargs="*")
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    totals = Counter[str]()
    with ForkServer(NATIVE_MECHANISM) as fork_server:
        for name in options.assignments or sorted(
            {path.parent.name for path in options.folder.glob("*/*.py")}
        ):
            scorers = list(map(Scorer, decks_of(name, options.seeds)))
            for answer in sorted((options.folder / name).glob("*.py")):
                cell = {"cell_type": "code", "source": answer.read_text(encoding="utf-8")}
                job = Job("student", "answer.ipynb", json.dumps({"cells": [cell]}).encode())
                totals += tally(answer, [mark_job(scorer, fork_server, job) for scorer in scorers])
    print(dict(totals))


if __name__ == "__main__":
    main()
