"""What each student sent, before any of it is read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from hashlib import sha256

from deltagrade.core.results import Hold
from deltagrade.lms.files import File, FileOutcome, Folder, files_in
from deltagrade.lms.people import Person


@dataclass
class Attempt:
    """What a student sent at one time."""

    files: dict[str, File] = field(default_factory=dict)
    """By the relative path that the student gave them."""
    time: datetime | None = None
    late: bool = False
    uploads: dict[str, int] = field(default_factory=dict)
    """The LMS's id for each file's upload."""

    @property
    def order(self) -> float | None:
        """Greater for a later attempt through the same LMS."""
        if self.time:
            return self.time.replace(tzinfo=self.time.tzinfo or UTC).timestamp()
        return max(self.uploads.values(), default=None)

    def add(self, name: str, file: File, upload: int = 0) -> None:
        """Adds a file, under another name if this one is taken."""
        while name in self.files:
            name = f"_{name}"
        self.files[name] = file
        if upload:
            self.uploads[name] = upload

    def add_all(self, node: File | Folder) -> None:
        """Adds every file at or under `node`."""
        for name, file in files_in(node):
            self.add(name, file)


@dataclass
class Sender:
    """A student or group as the download knows them, with all their attempts."""

    student: str
    name: str
    lms: str
    """The name of its adapter, which is empty for plain files."""
    origin: str
    attempts: dict[str, Attempt] = field(default_factory=dict)
    shared: dict[str, File] = field(default_factory=dict)
    """Helper modules that lie loose beside several students' notebooks."""
    documents: dict[str, File] = field(default_factory=dict)
    """Loose PDFs and pictures that are named as the student's notebook is."""
    holds: list[Hold] = field(default_factory=list)
    """Why it is not known that this is one student."""
    filed_as: str = ""
    """The download's own id, if a roster has put another in `student`."""
    aliases: tuple[str, ...] = ()
    """Other ids that the download gives."""
    group: list[Person] = field(default_factory=list)
    """All who handed this in together, where the download says."""

    def stamp(self) -> str:
        """Changes whenever anything sent does. Empty if that cannot be told without reading."""
        facts: list[object] = [self.name, self.lms]
        for attempt in (*self.attempts.values(), Attempt(self.shared | self.documents)):
            facts += attempt.time, attempt.late, attempt.uploads
            for name, file in attempt.files.items():
                if not file.stamp:
                    return ""
                facts += name, file.stamp
        return sha256(repr(facts).encode()).hexdigest()[:32]


@dataclass
class Intake:
    """The senders found so far, and the files that are nobody's work."""

    assignment: str
    functions: Sequence[str]
    """The names that the assignment asks students to define."""
    senders: dict[tuple[str, str, str], Sender] = field(default_factory=dict)
    strays: list[FileOutcome] = field(default_factory=list)

    def sender(self, student: str, origin: str, lms: str = "") -> Sender:
        """The sender named by a folder or file. The same name in another `origin` is someone else."""
        key = lms, student, origin
        if key not in self.senders:
            self.senders[key] = Sender(student, "", lms, origin, {"": Attempt()})
        return self.senders[key]

    def ignore(self, node: File | Folder, reason: str) -> None:
        """Records every file at or under `node` as nobody's work."""
        self.strays += [FileOutcome(file.path, "ignored", reason) for _, file in files_in(node)]
