"""What an LMS says in the name of a downloaded file or folder."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from deltagrade.lms.versions import could_be_several_people, is_about_work


class Label(NamedTuple):
    lms: str
    student: str
    """For Blackboard, the assignment's title is still in front: only the receipt can part the two."""
    name: str = ""
    file: str = ""
    """The name that the student gave the file; empty for a folder or for a page that the LMS wrote."""
    attempt: str = ""
    time: datetime | None = None
    """Without a zone unless the LMS states one."""
    late: bool = False
    upload: int = 0
    """Canvas's attachment id, which grows with time."""
    assignment: str = ""


_MOODLE = re.compile(r"(.*?)(?:_([0-9]+|))?_assignsubmission_([a-z]+)(?:_(.*))?", re.DOTALL)
# In any language, a date and time has a year and then another number.
_ANY_TIME = r"(?=\w)(?:(?! - ).){0,30}\b[0-9]{4}\b(?:(?! - ).){1,30}[0-9](?:(?! - ).){0,10}"
_BRIGHTSPACE = re.compile(rf"([0-9]+)-([0-9]+) - (.+?) - ({_ANY_TIME})(?: - (.+))?")
_BLACKBOARD = re.compile(r"(.+?_.+?)_attempt_([0-9]{4}(?:-[0-9]{2}){5})(?:\.txt|_(.+))?", re.DOTALL)
_EXCHANGE = re.compile(r"([^+]+)\+([^+]+)\+([0-9]{4}-[0-9]{2}-[0-9]{2} [^+]+)(?:\+.*)?")
_CANVAS_END = r"_(?:(?P<upload>[1-9][0-9]{0,17})_(?P<file>.+)|(?:text|link)\.html)"
_CANVAS_ANONYMOUS = re.compile(rf"(?P<late>(?i:late)_)?(?P<id>anon_[A-Za-z0-9]+){_CANVAS_END}", re.DOTALL)
_CANVAS = re.compile(rf"(?P<name>[^\s.]*?)(?P<late>_(?i:late))?_(?P<id>[1-9][0-9]*){_CANVAS_END}", re.DOTALL)

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# The hour is unpadded and has no colon after it, so the minutes are the last two digits.
_BRIGHTSPACE_TIME = re.compile(
    r"(?:(?P<month>[a-z]{3})[a-z]*\.? (?P<day>\d\d?)|(?P<day2>\d\d?) (?P<month2>[a-z]{3})[a-z]*\.?),? "
    r"(?P<year>\d{4}),? (?P<hour>\d\d?)[:_.]?(?P<minute>\d\d)\s?(?:(?P<half>[ap])\.?m\.?)?"
)


def label_of(name: str) -> Label | None:
    """The label in one name, taken alone. `labels_of` also weighs its neighbours."""
    if "_assignsubmission_" in name and (match := _MOODLE.fullmatch(name)):
        person, participant, plugin, file = match.groups("")
        if participant or person:
            return Label("moodle", participant or person, person, file if plugin == "file" else "")
    if match := _BRIGHTSPACE.fullmatch(name):
        student, assignment, person, when, file = match.groups("")
        return Label(
            "brightspace", student, person, file, when, _brightspace_time(when), False, 0, assignment
        )
    if "_attempt_" in name and (match := _BLACKBOARD.fullmatch(name)):
        student, when, file = match.groups("")
        return Label("blackboard", student, "", file, when, _moment(*map(int, when.split("-"))))
    if match := _EXCHANGE.fullmatch(name):
        student, assignment, when = match.groups()
        return Label("nbgrader", student, "", "", when, nbgrader_time(when), assignment=assignment)
    if match := _CANVAS_ANONYMOUS.fullmatch(name) or _CANVAS.fullmatch(name):
        person, upload = match.groupdict().get("name", ""), int(match["upload"] or 0)
        a_date = len(match["id"]) == 4 and match["id"].startswith("20") and 0 < upload <= 12
        if person == person.lower() and not (a_date and match["file"][0].isdigit()):
            late = bool(match["late"])
            return Label("canvas", match["id"], person, match["file"] or "", late=late, upload=upload)
    return None


def labels_of(names: Iterable[str]) -> dict[str, Label]:
    """The labels among the names in one folder.

    Ordinary names such as `hw_1_2_ann.ipynb` look like Canvas's. They give themselves away by sharing an
    id between two names or an attachment id between two files, or by a name like a piece of work's in front
    of notebooks named like different people's.
    """
    labels = {name: label for name in names if (label := label_of(name))}
    canvas = [label for label in labels.values() if label.lms == "canvas"]
    people = defaultdict(set)
    for label in canvas:
        people[label.student].add(label.name)
    uploads = Counter((label.student, label.upload) for label in canvas if label.upload)
    false = {student for student, known_as in people.items() if len(known_as) > 1}
    false |= {student for (student, _), count in uploads.items() if count > 1}
    notebooks = defaultdict(list)
    for label in canvas:
        if label.file.endswith(".ipynb") and (is_about_work(label.name) or re.search(r"\d", label.name)):
            number = f"_{label.upload}" if is_about_work(label.name) else ""  # As with `hw_1_<number>_final`.
            notebooks[label.student].append(label.file.removesuffix(".ipynb") + number)
    false |= {student for student, stems in notebooks.items() if could_be_several_people(stems)}
    if len(people) == 1 and sum(label.file.endswith(".ipynb") for label in canvas) > 2:
        false = set(people)  # As with `hw_1_<student number>_final.ipynb`.
    if len(false) * 2 <= len(people):  # The rest vouch for them.
        return labels
    return {name: label for name, label in labels.items() if label.lms != "canvas"}


def nbgrader_time(text: str) -> datetime | None:
    """nbgrader writes `2024-09-20 22:35:01.123456 UTC`. Another zone's abbreviation is ambiguous."""
    moment, zone = re.sub(r"\s+[A-Za-z]+$", "", text.strip()), text.strip().rpartition(" ")[2]
    try:
        parsed = datetime.fromisoformat(moment)
    except ValueError:
        return None
    if not 1970 < parsed.year < 9999:
        return None
    if parsed.tzinfo or (zone.isalpha() and zone.upper() not in ("UTC", "GMT", "Z")):
        return parsed
    return parsed.replace(tzinfo=UTC)


def _brightspace_time(text: str) -> datetime | None:
    match = _BRIGHTSPACE_TIME.fullmatch(text.lower().strip())
    if not match or (month := match["month"] or match["month2"]) not in _MONTHS:
        return None
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + (12 if match["half"] == "p" else 0)
    day = int(match["day"] or match["day2"])
    return _moment(int(match["year"]), _MONTHS.index(month) + 1, day, hour, int(match["minute"]), 0)


def _moment(year: int, month: int, day: int, hour: int, minute: int, second: int) -> datetime | None:
    try:
        return datetime(year, month, day, hour, minute, second) if 1970 < year < 9999 else None
    except ValueError:
        return None
