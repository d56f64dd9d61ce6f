"""Reading a gradebook, and recording people's decisions in it."""

import getpass
import os
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
from msgspec.structs import replace

from deltagrade.core.results import Hold, Submission, SubmissionStatus
from deltagrade.errors import InputError, suggestion
from deltagrade.gradebook import database
from deltagrade.gradebook.holds import NOT_ON_ROSTER, SENT_NOTHING
from deltagrade.gradebook.records import (
    CODE,
    MOST_POINTS,
    Entry,
    Kind,
    Outline,
    Rubric,
    Standing,
    Student,
    Work,
)
from deltagrade.lms.files import ROUTINE
from deltagrade.lms.people import Person
from deltagrade.lms.roster import Listing

if TYPE_CHECKING:
    from deltagrade.core.deck import Deck

T = TypeVar("T")

NOT_YET_MARKED = "Not yet marked, because grading was interrupted. Run `deltagrade grade` again."
PREDATES_HOLDS = "predates-holds"
"""The setting by which the migration from schema 1 asks for its marks to be kept."""

# A marking counts only while it is of the work that counts and of the present deck.
_JOINED = """FROM people p LEFT JOIN submissions s ON s.student = coalesce(p.submitter, p.id)
    LEFT JOIN submissions own ON own.student = p.id
    LEFT JOIN counted c ON c.student = s.student AND c.latest = s.work
    LEFT JOIN markings m ON m.id = iif(c.work != s.work, c.marking, s.marking)
        AND m.work = coalesce(c.work, s.work) AND m.fingerprint = :fingerprint"""
_IN_CLASS = "(s.student IS NOT NULL OR p.listing IS NOT NULL)"
_STUDENTS = f"""SELECT p.id, p.file, p.listing, own.filed_as, own.name, own.aliases,
    s.student, s.lms, s.work, s.holds, coalesce(c.source, s.source), coalesce(c.work, s.work),
    iif(c.work != s.work, c.submitted, s.submitted), iif(c.work != s.work, c.late, s.flagged_late), c.label, c.holds,
    m.status, m.score, m.scores, m.message, m.proposal, m.confined, m.holds {_JOINED} WHERE {_IN_CLASS}"""
_DETAILS = (
    f"SELECT p.id, s.student, d.json {_JOINED} LEFT JOIN details d ON d.marking = m.id WHERE {_IN_CLASS}"
)
_LISTING = msgspec.json.Decoder(Listing)
_ALIASES = msgspec.json.Decoder(tuple[str, ...])
_SCORES = msgspec.json.Decoder(dict[str, float])
_HOLDS = msgspec.json.Decoder(list[Hold])
_ENTRY = msgspec.json.Decoder(Entry)
_SUBMISSION = msgspec.json.Decoder(Submission)


class Gradebook:
    """An open results folder. Threads may share one, and several processes may each have their own."""

    def __init__(self, folder: Path, connection: sqlite3.Connection) -> None:
        self.folder = folder
        self._connection = connection
        self._lock = threading.RLock()

    @classmethod
    @contextmanager
    def open(cls, folder: Path | str, *, create: bool = False) -> Iterator["Gradebook"]:
        """Opens a results folder, upgrading one from an earlier release. `create` allows a new one."""
        folder = Path(folder)
        with closing(database.connect(folder, create=create)) as connection, database.explained(folder):
            book = cls(folder, connection)
            if book.setting(PREDATES_HOLDS, bool):
                from deltagrade.gradebook.accepting import keep_earlier_marks

                keep_earlier_marks(book)
            yield book

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All that is written within happens, or none of it. These nest."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            self._connection.execute("BEGIN IMMEDIATE")
            with self._connection:
                yield

    @contextmanager
    def grading_run(self) -> Iterator[None]:
        """Keeps other runs out of this folder. Raises InputError if one is under way."""
        with database.one_run_at_a_time(self.folder):
            # Marks can be worked out again, so a power cut may take the last few. A kill takes none.
            self._sql("PRAGMA synchronous = NORMAL")
            yield

    def _sql(self, query: str, *arguments: object, **named: object) -> list[Any]:
        """Runs a statement and returns its rows. Only this package's modules use it, or `_connection`."""
        with self._lock:
            return self._connection.execute(query, named or arguments).fetchall()

    def setting(self, key: str, kind: type[T]) -> T | None:
        """A value kept with `set_setting`, decoded as `kind`."""
        found = self._sql("SELECT value FROM settings WHERE key = ?", key)
        return msgspec.json.decode(found[0][0], type=kind) if found else None

    def set_setting(self, key: str, value: object) -> None:
        if value is None:
            self._sql("DELETE FROM settings WHERE key = ?", key)
        else:
            self._sql("REPLACE INTO settings VALUES (?, ?)", key, msgspec.json.encode(value))

    def outline(self) -> Outline:
        if outline := self.setting("outline", Outline):
            return outline
        raise InputError(f"{self.folder} has nothing graded yet. Run `deltagrade grade` again.")

    def deck(self) -> "Deck":
        from deltagrade.core.deck import Deck

        return Deck.from_json(self.content(self.setting("deck", str) or "").decode())

    def content(self, digest: str) -> bytes:
        return bytes(self._sql("SELECT data FROM contents WHERE digest = ?", digest)[0][0])

    def _keep(self, data: bytes) -> str:
        """Stores a file's content, and returns its digest."""
        digest = sha256(data).hexdigest()
        self._sql("INSERT OR IGNORE INTO contents VALUES (?, ?)", digest, data)
        return digest

    def students(self) -> list[Student]:
        """Everyone with a submission, a share in one or a place on the roster, in order of id."""
        rows = self._sql(f"{_STUDENTS} ORDER BY p.id", fingerprint=self.outline().fingerprint)
        names = self.partner_names()
        return [_student(names, *row) for row in rows]

    def student(self, student: str) -> Student:
        return _student(self.partner_names(), *self._row_of(student, _STUDENTS))

    def submission(self, student: str) -> Submission:
        """The automatic marks, check by check."""
        return _SUBMISSION.decode(self._as_json(*self._row_of(student, _DETAILS)))

    def submissions(self) -> Iterator[Submission]:
        return map(_SUBMISSION.decode, self.submissions_as_json())

    def submissions_as_json(self) -> Iterator[bytes]:
        """Everyone's automatic marks as JSON, in order of id, with few in memory at a time."""
        query = f"{_DETAILS} AND p.id > :last ORDER BY p.id LIMIT 200"
        last, fingerprint = "", self.outline().fingerprint
        while rows := self._sql(query, last=last, fingerprint=fingerprint):
            yield from (self._as_json(*row) for row in rows)
            last = rows[-1][0]

    def work(self, student: str) -> Work:
        """The notebook and files that count for a student."""
        return self.work_by_digest(self.student(student).work)

    def work_by_digest(self, digest: str) -> Work:
        """Any work that was ever graded, such as the one that an entry was about."""
        if not digest:  # Of a student who sent nothing.
            return Work("", b"", {}, "")
        [(name, notebook, json)] = self._sql("SELECT name, notebook, files FROM works WHERE digest=?", digest)
        digests = msgspec.json.decode(json, type=dict[str, str])
        files = {path: self.content(each) for path, each in digests.items()}
        return Work(name, self.content(notebook), files, digest)

    def documents(self, submitter: str | None = None) -> defaultdict[tuple[str, str], dict[str, str]]:
        """By submitter and work, the digest of each PDF that came with it, by name. Any partner may have sent it."""
        query = (
            "SELECT coalesce(submitter, id), work, name, content FROM people JOIN documents ON student = id"
        )
        rows = (
            self._sql(query)
            if submitter is None
            else self._sql(f"{query} WHERE id = ?1 OR submitter = ?1", submitter)
        )
        found: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        for owner, work, name, digest in sorted(rows):
            found[owner, work][name] = digest
        return found

    def documents_of(self, student: Student) -> dict[str, str]:
        """Those of the work that counts for a student."""
        return self.documents(student.submitter)[student.submitter, student.work]

    def flagged(self) -> dict[str, list[str]]:
        """The students whose code reached for what is off limits, and what it did."""
        rows = self._sql(f"{_DETAILS} AND m.flagged ORDER BY p.id", fingerprint=self.outline().fingerprint)
        return {student: _SUBMISSION.decode(json).flags for student, _, json in rows}

    def ignored_files(self) -> list[str]:
        """The files that were passed over and that someone may miss, with the reasons."""
        rows = self._sql("SELECT path, reason FROM files WHERE student = '' ORDER BY path")
        return [f"{path}: {reason}" for path, reason in rows if reason not in ROUTINE]

    def paths_sent(self, student: str) -> list[str]:
        """The paths of a student's files in the downloads: the graded one first, and then the latest."""
        query = "SELECT path FROM files WHERE student = ? ORDER BY outcome = 'graded' DESC, rowid DESC"
        return [path for (path,) in self._sql(query, student)]

    def file_stems(self) -> dict[str, str]:
        """`Student.file` by id, for everyone who is enrolled, with or without a mark."""
        return dict(self._sql("SELECT id, file FROM people"))

    def unlisted(self) -> set[str]:
        """If there is a roster, those who are not on it, but for a group's own id."""
        if self.setting("roster", str) is None:
            return set()
        query = """SELECT id FROM people WHERE listing IS NULL
            EXCEPT SELECT submitter FROM people WHERE listing IS NOT NULL"""
        return {student for (student,) in self._sql(query)}

    def waiting_work(self) -> dict[str, list[str]]:
        """By student, the ids of other work that fits them on the roster, until someone says whose it is."""
        waiting, unlisted = self.setting("waiting work", dict[str, list[str]]) or {}, self.unlisted()
        accepted = ("acceptance", NOT_ON_ROSTER)
        return {
            student: [id for id in ids if id in unlisted and accepted not in self.standing(id)]
            for student, ids in waiting.items()
        }

    def classmates(self) -> list[Person]:
        """In a share, the rest of the class, so that their names can be hidden and erased too."""
        return self.setting("classmates", list[Person]) or []

    def partner_names(self) -> dict[str, str]:
        """By id, the names that a list of groups gave to those whose own name is not on their work."""
        return self.setting("partner names", dict[str, str]) or {}

    def groups(self) -> list[list[str]]:
        """The ids of students who work together."""
        return self.setting("partners", list[list[str]]) or []

    def history(self, student: str | None = None) -> list[Entry]:
        """Every entry ever made, oldest first: one student's, or everyone's."""
        if student is None:
            rows = self._sql("SELECT json FROM entries ORDER BY number")
        else:
            rows = self._sql("SELECT json FROM entries WHERE student = ? ORDER BY number", student)
        return [_ENTRY.decode(json) for (json,) in rows]

    def decisions(self, student: Student) -> list[Entry]:
        """All that bear on a student, oldest first, without the repeats by which merging keeps one in force."""
        entries = [entry for each in sorted({student.id, student.submitter}) for entry in self.history(each)]
        once = {(entry.at, entry.author, entry.student, entry.kind, entry.item): entry for entry in entries}
        return sorted(once.values(), key=lambda entry: entry.at)

    def standing(self, student: str) -> Standing:
        """The entries in force for a student, or for the whole class if the id is empty."""
        return in_force(self.history(student))[student]

    def worth(self) -> dict[str, float]:
        """The points of each check and question, after dropping and reweighting."""
        points = self.outline().points
        for (kind, item), entry in self.standing("").items():
            if kind == "weight" and item in points and entry.points is not None:
                points[item] = entry.points
        return points

    def extra_credit(self) -> set[str]:
        """The checks and questions whose points do not add to the maximum."""
        return {item for (kind, item), entry in self.standing("").items() if kind == "weight" and entry.extra}

    def out_of(self) -> float:
        """The maximum mark, without extra credit."""
        extra = self.extra_credit()
        return sum(points for item, points in self.worth().items() if item not in extra)

    def rubric(self) -> Rubric:
        return Rubric(self.history(""))

    def entries_for(self, student: Student) -> Standing:
        """The entries in force for a student, with those of the partner who handed in."""
        return with_partner(student, self.standing(student.submitter), self.standing(student.id))

    def mark_question(
        self,
        student: str,
        question: str,
        points: float,
        *,
        comment: str = "",
        rubric: Iterable[str] = (),
        extra_credit: bool = False,
        author: str | None = None,
    ) -> Entry:
        """Records the mark for a question: `points`, plus those of the `rubric` items with these ids."""
        self.outline().require_question(question)
        out_of, items, ticked = self.worth()[question], self.rubric(), tuple(sorted(set(rubric)))
        if not {item.item for item in items.of(question)}.issuperset(ticked):
            raise InputError(f"The rubric of {question} has no such item. It may have been removed.")
        draft = self._draft(student, "manual", question, points, out_of, comment, author)
        read = as_grounds(self.documents_of(self.student(student)))
        return self._record(
            items.current(replace(draft, grounds=read, rubric=ticked, base=points, extra=extra_credit))
        )

    def override(
        self,
        student: str,
        points: float,
        *,
        reason: str,
        check: str = "",
        extra_credit: bool = False,
        author: str | None = None,
    ) -> Entry:
        """Sets the points for one check, for `"the code"` as a whole, or else the total before lateness."""
        if not reason.strip():
            raise InputError("An override needs a reason.")
        record, worth = self.student(student), self.worth()
        checks = [each.id for each in self.outline().checks]
        covers = None
        if check == CODE:
            out_of = sum(worth[each] for each in checks)
        elif check:
            if check not in checks:
                raise InputError(f"There is no check {check!r}. {suggestion(check, checks)}")
            if record.score is None:
                raise InputError(
                    f"{record.label} has no marks for checks ({record.status}). "
                    "Override the total, or the code's points."
                )
            out_of = worth[check]
        else:
            out_of = self.out_of()
            current, entries = self.rubric().current, self.entries_for(record).values()
            covers = {entry.item: current(entry).share for entry in entries if entry.kind == "manual"}
        draft = self._draft(student, "override", check, points, out_of, reason, author)
        return self._record(replace(draft, extra=extra_credit, covers=covers))

    def comment(self, student: str, text: str, *, item: str = "", author: str | None = None) -> Entry:
        return self.enter(student, "comment", item, text=text, author=author)

    def confirm(self, student: str, *, author: str | None = None) -> Entry:
        """Lets proposed marks count, for as long as the work and the proposal stay the same."""
        if not (proposal := self.student(student).proposal):
            raise InputError(f"The marks of {student} are not a proposal, so there is nothing to confirm.")
        return self.enter(student, "confirmation", text=proposal, author=author)

    def withdraw(self, student: str, kind: Kind, item: str = "", *, author: str | None = None) -> Entry:
        """Takes back an entry that is in force. The history keeps both."""
        if (kind, item) not in self.standing(student):
            what = f"{kind} for {item}" if item else kind
            raise InputError(f"{student or 'The class'} has no {what} to withdraw.")
        return self.enter(student, kind, item, author=author, withdrawn=True)

    def enter(
        self,
        student: str,
        kind: Kind,
        item: str = "",
        points: float | None = None,
        out_of: float | None = None,
        *,
        text: str = "",
        author: str | None = None,
        withdrawn: bool = False,
        grounds: str = "",
        extra: bool = False,
        id: str = "",
    ) -> Entry:
        """Records a decision about the student's present work. `Entry` describes the arguments."""
        with self.transaction():
            draft = self._draft(student, kind, item, points, out_of, text, author)
            return self._record(
                replace(draft, id=id or draft.id, withdrawn=withdrawn, grounds=grounds, extra=extra)
            )

    def _draft(
        self,
        student: str,
        kind: Kind,
        item: str,
        points: float | None,
        out_of: float | None,
        text: str,
        author: str | None,
    ) -> Entry:
        # An extension may come before the work does.
        work = ""
        if kind not in ("weight", "rubric", "extension"):
            record = self.student(student)
            work = record.latest_work if kind in ("time", "attempt") else record.work
        said = as_text(text), as_text(author or login()), datetime.now(UTC)
        return Entry(os.urandom(16).hex(), student, kind, item, points, out_of, *said, work, withdrawn=False)

    def _record(self, entry: Entry) -> Entry:
        if entry.kind != "rubric" and not entry.is_possible:
            over = (entry.out_of or 0) < (entry.points or 0) <= MOST_POINTS
            hint = (
                " If that is meant, say that it is extra credit (--extra-credit, or review's box)."
                if over
                else ""
            )
            raise InputError(f"{entry.points:g} is not a mark between 0 and {entry.out_of:g}.{hint}")
        self.add_entries([entry])
        return entry

    def add_entries(self, entries: Iterable[Entry]) -> None:
        """Appends entries as they are, such as an assistant's. Those already here are skipped."""
        with self.transaction():
            self._connection.executemany(
                "INSERT OR IGNORE INTO entries (id, student, json) VALUES (?, ?, ?)",
                ((entry.id, entry.student, msgspec.json.encode(entry)) for entry in entries),
            )

    def give_entries(self, entries: Iterable[Entry], student: str) -> None:
        """Puts entries under another student's id, each at its place in the history."""
        for entry in entries:
            json = msgspec.json.encode(replace(entry, student=student))
            self._sql("UPDATE entries SET student = ?, json = ? WHERE id = ?", student, json, entry.id)

    def _row_of(self, student: str, query: str) -> Any:
        fingerprint = self.outline().fingerprint
        if rows := self._sql(f"{query} AND p.id = :id", id=as_text(student), fingerprint=fingerprint):
            return rows[0]
        raise InputError(f"There is no student {student!r} in {self.folder}. The ids are in grades.csv.")

    def _as_json(self, student: str, submitter: str | None, json: bytes | None) -> bytes:
        if json is None:
            status, message = _unmarked(submitter)
            return msgspec.json.encode(
                Submission(student, status, None, self.outline().max_score, [], message)
            )
        if json.startswith(b'{"student":%b,' % msgspec.json.encode(student)):
            return json
        shared = _SUBMISSION.decode(json)
        shared.student = student
        return msgspec.json.encode(shared)


def in_force(history: Iterable[Entry]) -> defaultdict[str, Standing]:
    """By student, the last entry of each kind and item, unless it was withdrawn."""
    standing: defaultdict[str, Standing] = defaultdict(dict)
    for entry in history:
        if entry.withdrawn:
            standing[entry.student].pop((entry.kind, entry.item), None)
        else:
            standing[entry.student][entry.kind, entry.item] = entry
    return standing


def with_partner(student: Student, of_submitter: Standing, own: Standing) -> Standing:
    """A partner's own entries go first, but not those left from when theirs was the group's work."""
    if student.submitter == student.id:
        return own
    current = {
        key: entry
        for key, entry in of_submitter.items()
        if entry.kind in ("manual", "time", "confirmation")
        and key in own
        and own[key].work != (student.latest_work if entry.kind == "time" else student.work)
    }
    return of_submitter | own | current


def as_grounds(documents: dict[str, str]) -> str:
    """The same for the same PDFs, whatever their names."""
    return " ".join(sorted({digest[:16] for digest in documents.values()}))


def as_text(text: str) -> str:
    """The text without lone surrogates, which neither SQLite nor JSON can store."""
    return text.encode(errors="replace").decode()


def login() -> str:
    """The user's login name, which is the default author of an entry."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "unknown"


def _unmarked(submitter: str | None) -> tuple[SubmissionStatus, str]:
    return ("missing", SENT_NOTHING.cause) if submitter is None else ("grader-fault", NOT_YET_MARKED)


def _student(partner_names: dict[str, str], *row: Any) -> Student:
    id, file, listed, filed_as, filed_name, own_aliases, submitter, lms, latest, arrival_holds, *rest = row
    source, work, at, late, attempt, attempt_holds, *marking = rest
    status, score, scores, message, proposal, confined, marking_holds = marking
    if status is None:
        (status, message), scores, proposal, confined = _unmarked(submitter), b"{}", "", True
    listing = _LISTING.decode(listed) if listed else Listing(id, "")
    sent = (
        id,
        listing.name or filed_name or partner_names.get(id, ""),
        file,
        lms or "",
        submitter or id,
        source or "",
        work or "",
    )
    when = (datetime.fromisoformat(at) if at else None, bool(late))
    return Student(
        *sent,
        *when,
        status=status,
        score=score,
        scores=_SCORES.decode(scores),
        message=message,
        proposal=proposal,
        confined=bool(confined),
        holds=[
            hold
            for each in (arrival_holds, attempt_holds, marking_holds)
            if each
            for hold in _HOLDS.decode(each)
        ],
        filed_as=filed_as or id,
        filed_name=filed_name or "",
        aliases=listing.aliases + _ALIASES.decode(own_aliases or b"[]"),
        listed=bool(listed),
        latest_work=latest or "",
        attempt=attempt or "",
    )
