"""Grading a class: from a download to a results folder.

report = grade("adaline", ["submissions.zip"], "results")
for mark in report.marks:
    print(mark.student.id, mark.total)
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from deltagrade.assignment.loading import Assignment, load_assignment
from deltagrade.errors import InputError
from deltagrade.gradebook import Gradebook, Mark, Outline, receiving, write_outputs
from deltagrade.gradebook.database import one_run_at_a_time, refuse_foreign_folder
from deltagrade.gradebook.partners import share_marks
from deltagrade.intake.choosing import choose
from deltagrade.intake.download import Download, open_download
from deltagrade.intake.groups import read_groups
from deltagrade.marking.results import Submission

if TYPE_CHECKING:
    from deltagrade.jobs import Job

Progress = Callable[[int, int], None]
"""Called with how many notebooks are marked so far, and how many there are to mark."""

_SENDERS_PER_COMMIT = 100


@dataclass
class Report:
    results: Path
    marks: list[Mark]
    """Of everyone in the results, in order of id, whether or not this run marked them."""
    marked: int
    """How many notebooks this run had to mark."""
    warnings: list[str]

    def submissions(self) -> Iterator[Submission]:
        """The automatic marks, check by check, as in results.json."""
        with Gradebook.open(self.results) as book:
            yield from book.submissions()


def grade(
    assignment: Assignment | str | Path,
    paths: Iterable[str | Path] | str | Path,
    out: str | Path,
    *,
    jobs: int | None = None,
    sandbox: bool = True,
    cluster: str | None = None,
    groups: str | Path | None = None,
    python: str | Path | None = None,
    redraw: bool = False,
    progress: Progress | None = None,
) -> Report:
    """Marks what is new or changed under `paths`, and brings the results in `out` up to date.

    The deck kept in `out` is used for as long as the assignment is unchanged, unless `redraw` is set.
    """
    sources = [Path(paths)] if isinstance(paths, str | Path) else [Path(path) for path in paths]
    out = Path(out)
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs must be at least 1, not {jobs}.")
    refuse_foreign_folder(out)
    assignment = load_assignment(assignment)
    if inside := next((path for path in sources if path.resolve() == out.resolve()), None):
        raise InputError(f"{inside} is the results folder itself. Give the download or the notebooks.")
    teams = read_groups(Path(groups)) if groups else None
    ours, earlier = [out, assignment.folder], receiving.plain_sources(out)
    with open_download(sources, assignment.name, assignment.functions, skip=ours, earlier=earlier) as sent:
        if not sent.senders:
            found = "".join(f" {fate.path}: {fate.reason}." for fate in sent.strays[:3])
            raise InputError(f"There are no notebooks in {', '.join(map(str, sources[:3]))}.{found}")
        with Gradebook.open(out, create=True) as book, one_run_at_a_time(out):
            # Marks can be worked out again, so a power cut may take the last few. A kill takes none.
            book.rows("PRAGMA synchronous = NORMAL")
            warnings = sent.warnings + _take_in(book, assignment, sent, redraw=redraw)
            warnings += share_marks(book, teams)
            due = receiving.unmarked(book, confined=sandbox)
            private = [*sources, *ours]
            with closing(_marked(book, due, jobs, sandbox, private, cluster, python, progress)) as results:
                for each in results:
                    receiving.record(book, each, due[each.student], assignment.fingerprint, confined=sandbox)
            return Report(out, write_outputs(book), len(due), warnings)


def replay(results: str | Path, student: str, *, sandbox: bool = True) -> Submission:
    """Marks one student's kept work again on the kept deck. The results are not changed."""
    with Gradebook.open(results) as book:
        record = book.student(student)
        if not book.work(student).notebook:
            return book.submission(student)
        [submission] = _marked(book, {student: record.work}, 1, sandbox, [book.folder], None, None, None)
    return submission


def _take_in(book: Gradebook, assignment: Assignment, download: Download, *, redraw: bool) -> list[str]:
    """Stores the deck and whatever work has changed. From here on, the download is not needed."""
    kept, known = book.setting("outline", Outline), receiving.received(book)
    if kept and kept.assignment != assignment.name and known:
        raise InputError(
            f"{book.folder} holds the results of {kept.assignment}, not {assignment.name}. "
            "Give --out another folder."
        )
    receiving.refuse_strangers(download.senders, known)
    if redraw or not kept or kept.fingerprint != assignment.fingerprint:
        from deltagrade.assignment.decks import hidden_deck

        receiving.keep_deck(book, hidden_deck(assignment), redrawn=True)
    # Other functions may single out another notebook.
    salt = sha256(repr(assignment.functions).encode()).hexdigest()[:8]
    changed = [
        (sender, stamp)
        for sender in download.senders
        if (stamp := sender.stamp() + salt) == salt
        or sender.student not in known
        or known[sender.student].stamp != stamp
    ]
    warnings, moved = [], []
    for start in range(0, len(changed), _SENDERS_PER_COMMIT):
        with book.transaction():
            for sender, stamp in changed[start : start + _SENDERS_PER_COMMIT]:
                choice = choose(sender, assignment.functions)
                before = receiving.received(book, sender.student).get(sender.student)
                remark = receiving.receive(book, sender, choice, stamp, before)
                elsewhere = before and not sender.lms and before.source not in ("", choice.path)
                if before and elsewhere and book.student(sender.student).work != before.work:
                    moved.append(f"{sender.student} ({before.source} by {choice.path})")
                warnings += [f"{sender.student}: {text}." for text in (*choice.warnings, remark) if text]
    if moved:  # Only the file's name says that it is the same person's.
        warnings.append(
            f"Earlier work was replaced from another place for {len(moved)}: {', '.join(moved[:5])}."
        )
    receiving.account_for_strays(book, download.strays)
    return warnings


def _marked(
    book: Gradebook,
    works: dict[str, str],
    workers: int | None,
    confined: bool,
    private: Sequence[Path],
    cluster: str | None,
    python: str | Path | None,
    progress: Progress | None,
) -> Generator[Submission, None, None]:
    if not works:
        return
    from deltagrade.workers import mark_all, usable_cores

    def jobs() -> "Iterator[Job]":
        from deltagrade.jobs import Job  # Slow, so not until the workers are starting.

        for student, digest in works.items():
            work = book.work_by_digest(digest)
            yield Job(student, work.name, work.notebook, work.files)

    if progress:
        progress(0, len(works))
    if not cluster:
        workers = min(workers or usable_cores(), len(works))
    results = mark_all(
        book.deck(),
        jobs(),
        workers=workers,
        confined=confined,
        private=private,
        cluster=cluster,
        python=python,
    )
    with closing(results):
        for done, submission in enumerate(results, 1):
            yield submission
            if progress:
                progress(done, len(works))
