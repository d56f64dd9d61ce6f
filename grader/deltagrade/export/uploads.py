"""Feedback pages in a zip, under the names by which an LMS hands them to its students."""

import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from deltagrade.errors import InputError
from deltagrade.export.destinations import FEEDBACK_MARK, check_feedback_destination
from deltagrade.gradebook import Gradebook, Mark, Student, final_marks
from deltagrade.gradebook.file_names import page_of
from deltagrade.gradebook.partners import filed_as_groups
from deltagrade.lms.adapters import adapter_for, adapters
from deltagrade.lms.attachments import as_file_named
from deltagrade.lms.names import Label, label_of
from deltagrade.overwriting import replacing


def zip_feedback(results: str | Path, out: str | Path) -> tuple[int, list[str]]:
    """Zips the pages that `write_feedback` wrote. Returns how many went in, and who was left out and why."""
    pages: dict[str, Path] = {}
    left_out = []
    takers = " and ".join(sorted(each.name.title() for each in adapters() if each.no_feedback_reason))
    with Gradebook.open(results) as book:
        check_feedback_destination(Path(out), book)
        marks = list(final_marks(book))
        names = _names(book, [mark.student for mark in marks])
        partners = defaultdict(list)
        for mark in marks:
            partners[mark.student.submitter].append(mark)
        groups = filed_as_groups(book)
        for mark in marks:
            student, team = mark.student, partners[mark.student.submitter]
            to_all = any(each.student.id in groups for each in team)
            if not names[student.id]:
                if not to_all:
                    reason = (
                        adapter_for(student.lms).no_feedback_reason or f"only {takers} take feedback as a zip"
                    )
                    left_out.append(f"{student.label}: {reason}")
            elif mark.held and student.status != "unreadable":
                left_out.append(f"{student.label}: {mark.held}")
            elif to_all and not all(_say_the_same(mark, other) for other in team):
                left_out.append(
                    f"{student.label}: the LMS shows it to the whole group, whose marks or comments differ. "
                    f"Send each partner's page from {book.folder / 'feedback'}"
                )
            else:
                pages |= dict.fromkeys(names[student.id], page_of(book.folder, student.file))
    if not pages:
        raise InputError(f"There is no feedback to upload. {''.join(left_out[:1])}.")
    if missing := next((page for page in pages.values() if not page.is_file()), None):
        raise InputError(f"{missing} is missing. Run `deltagrade feedback` first.")
    with replacing(Path(out)) as stream, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = FEEDBACK_MARK
        for name, page in pages.items():
            archive.writestr(name, as_file_named(name, page.read_bytes()))
    return len(pages), left_out


def _say_the_same(mark: Mark, other: Mark) -> bool:
    return (mark.total, mark.lines, mark.comments) == (other.total, other.lines, other.comments)


def _names(book: Gradebook, students: list[Student]) -> dict[str, list[str]]:
    """The names in the zip that lead to each student."""
    on_worksheet = defaultdict(list)
    for adapter in adapters():
        if adapter.feedback_setting:
            for key, id in (book.setting(adapter.feedback_setting, dict[str, str]) or {}).items():
                on_worksheet[id].append(adapter.feedback_name_for_key(key))
    names = {}
    for student in students:
        own = (adapter_for(label.lms).feedback_name(part, label) for part, label in _delivered(book, student))
        name = next(filter(None, own), None)
        names[student.id] = [name] if name else on_worksheet[student.id]
    return names


def _delivered(book: Gradebook, student: Student) -> Iterator[tuple[str, Label]]:
    """What the LMS called this student's files or folders, with the graded one first and then the latest."""
    for path in book.paths_sent(student.id):
        for part in path.split("/"):
            # Two who share a number are kept apart as NAME/NUMBER.
            if (label := label_of(part)) and label.student == student.filed_as.rpartition("/")[2]:
                yield part, label
