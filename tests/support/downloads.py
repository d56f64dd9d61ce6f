"""Made-up downloads, and gradebooks filled without running any notebook."""

import io
import json
import zipfile
from types import SimpleNamespace

from deltagrade.core.results import CheckResult, Submission
from deltagrade.gradebook import Gradebook, receiving
from deltagrade.lms.choosing import choose
from deltagrade.lms.download import open_download

FUNCTIONS = ("step", "train")
ANSWER = "def step(w):\n    return w + 1\n\ndef train(w):\n    return w + 2\n"
HANDOUT = "def step(w):\n    raise NotImplementedError()\n\ndef train(w):\n    raise NotImplementedError()\n"


def notebook(*sources):
    cells = [{"cell_type": "code", "source": source, "metadata": {}, "outputs": []} for source in sources]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}).encode()


def answer(tag):
    return notebook(ANSWER, f"# {tag}")


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def put(path, files):
    """Writes `files` as a zip or as a folder, by the name of `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".zip":
        path.write_bytes(zipped(files))
        return path
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def worth(step, train):
    """A notebook to which `fill` gives these points, out of 60 and 40."""
    return notebook(ANSWER, f"{step} {train}")


def fill(results, download, *, questions=()):
    """Takes a download into a gradebook, with the marks that each notebook's last cell names."""
    checks = [
        SimpleNamespace(id=name, function=name, claim="", points=points)
        for name, points in zip(FUNCTIONS, (60, 40), strict=True)
    ]
    asked = [SimpleNamespace(id=name, prompt="Why?", points=10) for name in questions]
    deck = SimpleNamespace(assignment="adaline", fingerprint="1", checks=checks, questions=asked, to_json=str)
    with (
        open_download([download], "adaline", FUNCTIONS) as sent,
        Gradebook.open(results, create=True) as book,
    ):
        receiving.keep_deck(book, deck)
        known = receiving.received(book)
        for sender in sent.senders:
            receiving.receive(book, sender, choose(sender, FUNCTIONS), "", known.get(sender.student))
        for student, work in receiving.due_for_marking(book, confined=True).items():
            words = json.loads(book.work_by_digest(work).notebook)["cells"][-1]["source"].split()
            submission = Submission(student, "grader-fault", None, 100, message="It needs a package.")
            if words != ["fault"]:
                earned = [
                    CheckResult(check.id, check.id, "", "failed", float(word), check.points)
                    for check, word in zip(checks, words, strict=False)
                ]
                total = sum(each.score for each in earned)
                submission = Submission(student, "graded", total, 100, earned, proposal="proposal" in words)
            receiving.record(book, submission, work, "1", confined=True)
    return results
