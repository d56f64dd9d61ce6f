"""Erasing one student from a results folder, without changing anyone else's mark."""

import os
from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from deltagrade.errors import InputError
from deltagrade.gradebook import answers
from deltagrade.gradebook.book import Gradebook
from deltagrade.gradebook.conflicts import rename_in_conflicts
from deltagrade.gradebook.database import TABLES_BY_STUDENT
from deltagrade.gradebook.file_names import page_of
from deltagrade.gradebook.joining import rename_joined
from deltagrade.gradebook.namesakes import rename_namesakes
from deltagrade.gradebook.outputs import write_outputs
from deltagrade.gradebook.partners import HANDED_IN_TOGETHER, share_marks, student_index
from deltagrade.gradebook.records import SLIP_DAYS, Student
from deltagrade.gradebook.renaming import rename
from deltagrade.gradebook.review_state import changing, state_of
from deltagrade.gradebook.rostering import forget_matches, listings_of
from deltagrade.gradebook.traces import known_as
from deltagrade.lms.adapters import adapters
from deltagrade.lms.definitions import stem_of
from deltagrade.lms.groups import Group
from deltagrade.lms.name_finding import NameFinder, replace_spans
from deltagrade.lms.people import Person

PAGES = ("class.html", "similar.html")
_ERASED = "[erased]"
_USED_WORK = " UNION ".join(
    f"SELECT work FROM {table}" for table in ("submissions", "markings", "arrivals", "candidates", "attempts")
)


def forget(book: Gradebook, student: Student) -> None:
    """Erases the student's work, marks, history and pages, and what the database's free space held of them."""
    erased = _eraser(person := known_as(book, student))
    with book.grading_run():
        with book.transaction():
            stand_in = f"group {os.urandom(3).hex()}" if _others_rely_on(book, student) else ""
            _leave_groups(book, student, stand_in)
            _erase_files(book, student, erased)
            _erase_from_settings(book, student)
            if stand_in:
                _keep_for_partners(book, student, stand_in, erased)
            _erase_rows(book, student.id)
            _erase_mentions(book, erased)
            with changing(book) as state:
                for share in state.made:
                    share.work = [each for each in share.work if each not in person.ids]
            share_marks(book, None)
            _erase_unused_work(book)
        page_of(book.folder, student.file).unlink(missing_ok=True)
        _rewrite(book)


def forget_classmate(book: Gradebook, person: Person) -> None:
    """Erases the name and ids of someone from a share that does not have their work."""
    with book.grading_run():
        with book.transaction():
            book.set_setting("classmates", [each for each in book.classmates() if each != person])
            _erase_mentions(book, _eraser(person))
        _rewrite(book)


def _eraser(person: Person) -> Callable[[str], str]:
    finder = NameFinder([person], parts=False)
    return lambda text: replace_spans(text, finder.spans(text), lambda _: _ERASED)


def _rewrite(book: Gradebook) -> None:
    for name in PAGES:
        (book.folder / name).unlink(missing_ok=True)
    if not state_of(book).share or (book.folder / "grades.csv").exists():
        write_outputs(book)
    book._sql("VACUUM")
    if book._sql("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
        raise InputError(f"Another program is reading {book.folder}. Its log is erased once that has ended.")


def _others_rely_on(book: Gradebook, student: Student) -> bool:
    has_partners = any(
        each.submitter == student.submitter and each.id != student.id for each in book.students()
    )
    sent = "SELECT 1 FROM markings WHERE student = ? AND work = ?"
    counts = student.work != student.latest_work and book._sql(sent, student.id, student.work)
    return has_partners and bool(student.submitter == student.id or counts)


def _leave_groups(book: Gradebook, student: Student, stand_in: str) -> None:
    index, others = student_index(book), [Person((stand_in,), ())] if stand_in else []
    for setting in ("groups", HANDED_IN_TOGETHER):
        if groups := book.setting(setting, list[Group]):
            people = {each: Person(each.ids, each.names) for group in groups for each in group.members}
            if student.listed:
                found = {people[each]: listing.id for each, listing in listings_of(book, people).items()}
            else:
                found = {each: id for each, id in index.find_all(list(people.values())).items() if id}
            for group in groups:
                rest = [each for each in group.members if found.get(people[each]) != student.id]
                group.members[:] = rest + others if rest != group.members else rest
            book.set_setting(setting, [group for group in groups if group.members])


def _erase_files(book: Gradebook, student: Student, erased: Callable[[str], str]) -> None:
    """The names of their files, and of those that were nobody's work, such as a receipt or a checkpoint."""
    # Work that another student sent too is stored once, under the name that it had first.
    own = "SELECT work FROM arrivals WHERE student = ?1 UNION SELECT work FROM attempts WHERE student = ?1"
    for digest, name in book._sql(f"SELECT digest, name FROM works WHERE digest IN ({own})", student.id):
        if erased(name) != name or stem_of(name) == student.filed_as:
            book._sql(
                "UPDATE works SET name = ? WHERE digest = ?", "work" + os.path.splitext(name)[1], digest
            )
    book._sql("DELETE FROM files WHERE student = ?", student.id)
    for (path,) in book._sql("SELECT path FROM files WHERE student = ''"):
        stems = {stem_of(part).removesuffix("-checkpoint") for part in path.split("/")}
        if erased(path) != path or student.filed_as in stems or f"_{student.filed_as}_" in path:
            book._sql("DELETE FROM files WHERE path = ?", path)


def _keep_for_partners(
    book: Gradebook, student: Student, stand_in: str, erased: Callable[[str], str]
) -> None:
    """The group's work and its marks go under an id that is nobody's."""
    for entry in book.history(student.id):
        if entry.item == SLIP_DAYS:
            book._sql("DELETE FROM entries WHERE id = ?", entry.id)
    rename(book, {student.id: stand_in})
    book._sql("UPDATE submissions SET name = '', filed_as = ?1, aliases = '[]' WHERE student = ?1", stand_in)
    book._sql("UPDATE arrivals SET place = '' WHERE student = ?", stand_in)
    for table in ("submissions", "candidates", "attempts"):
        book._sql(f"UPDATE {table} SET source = ?1 WHERE student = ?1", stand_in)
    for (name,) in book._sql("SELECT name FROM documents WHERE student = ?", stand_in):
        book._sql(
            "UPDATE OR IGNORE documents SET name = ? WHERE student = ? AND name = ?",
            erased(name),
            stand_in,
            name,
        )
    for marking, json in book._sql(
        "SELECT id, json FROM markings JOIN details ON marking = id WHERE student = ?", stand_in
    ):
        details = msgspec.json.decode(json) | {"student": stand_in}
        book._sql("UPDATE details SET json = ? WHERE marking = ?", msgspec.json.encode(details), marking)
    with changing(book) as state:
        for share in state.made:
            share.work = [stand_in if each == student.filed_as else each for each in share.work]


def _erase_rows(book: Gradebook, student: str) -> None:
    book._sql("DELETE FROM details WHERE marking IN (SELECT id FROM markings WHERE student = ?)", student)
    for table in (*TABLES_BY_STUDENT, "entries"):
        book._sql(f"DELETE FROM {table} WHERE student = ?", student)
    book._sql("DELETE FROM people WHERE id = ?", student)
    rename_namesakes(book, {student: None})
    rename_in_conflicts(book)


def _erase_mentions(book: Gradebook, erased: Callable[[str], str]) -> None:
    """In other students' comments, and in reusable ones."""
    for entry in book.history():
        if (
            entry.kind in ("manual", "override", "comment", "acceptance")
            and (text := erased(entry.text)) != entry.text
        ):
            book._sql(
                "UPDATE entries SET json = ? WHERE id = ?",
                msgspec.json.encode(replace(entry, text=text)),
                entry.id,
            )
    with changing(book) as state:
        state.remarks = [replace(remark, text=erased(remark.text)) for remark in state.remarks]


def _erase_from_settings(book: Gradebook, student: Student) -> None:
    rename_joined(book, {student.id: None})
    forget_matches(book, student.id, student.filed_as)
    book.set_setting("marks before the run", None)
    book.set_setting(answers.SETTING, None)
    for setting in filter(None, (adapter.feedback_setting for adapter in adapters())):
        keys = book.setting(setting, dict[str, str]) or {}
        book.set_setting(setting, {key: id for key, id in keys.items() if id != student.id} or None)


def _erase_unused_work(book: Gradebook) -> None:
    """Decks that have been replaced go too, since nothing tells them from a student's files."""
    book._sql(f"DELETE FROM works WHERE digest NOT IN ({_USED_WORK})")
    used = {book.setting("deck", str), *(digest for (digest,) in book._sql("SELECT content FROM documents"))}
    for notebook, files in book._sql("SELECT notebook, files FROM works"):
        used |= {notebook, *msgspec.json.decode(files, type=dict[str, str]).values()}
    for (digest,) in book._sql("SELECT digest FROM contents"):
        if digest not in used:
            book._sql("DELETE FROM contents WHERE digest = ?", digest)
