"""Trouble on the grader's machine is a fault that the next run retries, and never a low mark."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from deltagrade.jobs import Job, mark_job
from deltagrade.marking.marker import Marker
from deltagrade.sandbox.nursery import NATIVE_MECHANISM, Nursery
from support.marking import deck_of, lost, mark, notebook, nursery, solution
from support.misbehaving import linux_only

WRONG = "def error(w, X, t): return 0"


def error_with(line):
    return f"def error(w, X, t):\n    {line}\n    return 0.5 * np.sum((t - net_input(w, X)) ** 2)"


def mark_in(place, *cells):
    return mark_job(Marker(deck_of("adaline")), place, Job("s", "s.ipynb", notebook(*cells)))


@linux_only
def test_a_write_that_finds_no_room_is_a_fault_only_if_marks_were_lost():
    write = "open('/dev/full', 'wb', 0).write(b'x')"
    with Nursery("none") as unconfined:
        for cells in ([error_with(write)], [f"SIZE = {write}", error_with("SIZE")]):
            submission = mark_in(unconfined, solution(), *cells)
            assert (submission.status, submission.score) == ("grader-fault", None)
            assert "No space left" in submission.message
        assert mark_in(unconfined, solution(), write).score == 100


def test_a_full_disk_is_seen_though_the_notebook_caught_the_error(monkeypatch):
    usage = shutil.disk_usage(".")
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage._replace(free=0))
    assert mark(solution(), WRONG).status == "grader-fault"


@linux_only
def test_a_low_limit_on_file_size_is_a_fault():
    program = f"""
import resource
from support.marking import mark, solution
cells = solution(), {error_with("np.save('history', np.zeros(50_000))")!r}
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
print(mark(*cells).status)
"""
    tests = Path(__file__).parents[1]
    run = subprocess.run(
        [sys.executable, "-c", program], cwd=tests, capture_output=True, text=True, check=False
    )
    assert run.stdout == "grader-fault\n", run.stderr


@pytest.mark.parametrize(
    "line",
    ["raise OSError(28, 'No space left on device')", "held = [open('f', 'w') for _ in range(10**4)]"],
)
def test_trouble_of_the_notebooks_own_making_is_marked(line):
    assert lost(mark(solution(), error_with(line))) == {"error"}


@pytest.mark.parametrize(("deaths", "outcome"), [(1, ("graded", 100)), (99, ("grader-fault", None))])
def test_a_process_that_dies_before_the_first_statement(deaths, outcome):
    class Failing(Nursery):
        started = 0

        def start(self, *args):
            process = super().start(*args)
            self.started += 1
            if self.started <= deaths:
                process._send = lambda *args: process._channel.shutdown(1)
            return process

    with Failing(NATIVE_MECHANISM) as place:
        submission = mark_in(place, solution())
    assert (submission.status, submission.score, submission.notes) == (*outcome, [])


def test_a_notebook_cannot_pretend_to_have_died_before_it_began():
    pretence = "import os\nopen('.progress', 'r+b', 0).write(bytes(24)), os._exit(0)"
    submission = mark(WRONG, pretence)
    assert (submission.status, submission.score) == ("graded", 0)


@pytest.mark.parametrize("trouble", [SystemExit(1), {(1, 2): 3}, float("nan"), {1, 2}])
def test_neither_a_judge_that_exits_nor_a_result_that_cannot_be_stored_ends_the_run(trouble):
    class Troubled(Marker):
        def mark(self, *args, **options):
            submission = super().mark(*args, **options)
            if isinstance(trouble, SystemExit):
                raise trouble
            next(check.example for check in submission.checks if check.example).got = trouble
            return submission

    job = Job("s", "s.ipynb", notebook(solution(), WRONG))
    assert mark_job(Troubled(deck_of("adaline")), nursery(), job).status == "grader-fault"
