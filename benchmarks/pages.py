"""CPU time of the feedback pages, the review site, sharing and merging: python benchmarks/pages.py [STUDENTS...]

The demo's class is graded once, and its records are copied to make up the numbers.
"""

import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from hashlib import sha256
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from deltagrade.core.deck import Question
from deltagrade.gradebook import Gradebook, receiving
from deltagrade.reporting.review.server import serving

QUESTIONS = [Question(f"q{number}", "Why does the error stop falling?", 5) for number in (1, 2)]
# A process's peak memory counts that of its parent at the fork, so a small parent stands between.
LAUNCHER = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // (2**20 if sys.platform == "darwin" else 2**10))"""


def run(*arguments):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-c", LAUNCHER, sys.executable, "-m", "deltagrade", *map(str, arguments)]
    megabytes = int(subprocess.check_output(command))
    return f"{sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before:.2f} s, {megabytes} MB"


def enlarge(results, size):
    """Each copy's code differs, so that no cache flatters. One question is marked for everyone."""
    with Gradebook.open(results) as book, book.transaction():
        receiving.keep_deck(book, replace(book.deck(), questions=QUESTIONS))
        models = [(book.work(each.student).notebook, each) for each in book.submissions()]
        fingerprint = book.outline().fingerprint
        for number in range(len(models), size):
            student, (notebook, marked) = f"c{number:05}", models[number % len(models)]
            notebook = notebook.replace(b"    return ", f"    n = {number}; return ".encode())
            work = sha256(notebook).hexdigest()
            book._sql("REPLACE INTO contents VALUES (?, ?)", work, notebook)
            book._sql("REPLACE INTO works VALUES (?1, 'a.ipynb', ?1, '{}')", work)
            book._sql(
                "INSERT INTO submissions VALUES (?1, '', '', '', 'a', ?2, NULL, 0, 0, 0, '[]', ?1, '[]')",
                student,
                work,
            )
            receiving.enrol(book, student)
            receiving.record(book, replace(marked, student=student), work, fingerprint, confined=True)
        for student in book.students():
            book.mark_question(student.id, "q1", 4, comment="Nearly.")


def request_time(url, path, form=None):
    address, start = urlsplit(url), time.process_time()
    connection = HTTPConnection(address.netloc)
    headers = {"Origin": f"http://{address.netloc}", "Content-Type": "application/x-www-form-urlencoded"}
    connection.request("POST" if form else "GET", address.path + path, form and urlencode(form), headers)
    response = connection.getresponse()
    assert response.read() and response.status == 200
    connection.close()
    return time.process_time() - start


def time_review(results):
    times = {}
    with serving(results) as (url, _, session):
        for student in session.book.students()[:15]:
            handle = session.handle(student.id)
            form = {
                "work": student.work,
                "version": session.version(student),
                "points": 3,
                "comment": "Good.",
            }
            for name, *request in [
                ("class list", ""),
                ("a student", f"students/{handle}"),
                ("an answer", f"questions/2/{handle}"),
                ("saving a mark", f"questions/2/{handle}", form),
            ]:
                times.setdefault(name, []).append(request_time(url, *request))
    medians = (f"{name} {1000 * statistics.median(some):.0f} ms" for name, some in times.items())
    return f"{', '.join(medians)}; the first page {times['class list'][0]:.1f} s"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run("demo", "--out", Path(scratch, "demo"))
        for size in map(int, sys.argv[1:] or (200, 2000, 10_000)):
            folder = Path(scratch, str(size))
            results = shutil.copytree(Path(scratch, "demo/results"), folder / "results")
            enlarge(results, size)
            print(f"{size:,} students\n  feedback: {run('feedback', results)}")
            print(f"  feedback again: {run('feedback', results)}")
            print(f"  share: {run('share', results, '--to', 'a', '--to', 'b', '--out', folder)}")
            with Gradebook.open(folder / "a") as share, share.transaction():
                for student in share.students():
                    share.mark_question(student.id, "q2", 2)
            print(f"  merge: {run('merge', results, folder / 'a', folder / 'b')}")
            print(f"  review: {time_review(results)}", flush=True)
            shutil.rmtree(folder)
