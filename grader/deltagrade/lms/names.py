"""What an LMS says in the name of a downloaded file or folder."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from deltagrade.lms.adapters import adapter_for, adapters


class Label(NamedTuple):
    """Whose work a file or folder is, and of which attempt."""

    lms: str
    student: str
    name: str = ""
    file: str = ""
    """The name that the student gave the file; empty for a folder or for a page that the LMS wrote."""
    attempt: str = ""
    time: datetime | None = None
    """Without a zone unless the LMS states one."""
    late: bool = False
    upload: int = 0
    """The LMS's id for the upload, which grows with time."""
    assignment: str = ""


def label_of(name: str) -> Label | None:
    """The label in one name, taken alone. `labels_of` also weighs its neighbours."""
    return next(filter(None, (adapter.label_of(name) for adapter in adapters())), None)


def labels_of(names: Iterable[str]) -> dict[str, Label]:
    """The labels among the names in one folder, without ordinary names that only look like an LMS's."""
    labels = {name: label for name in names if (label := label_of(name))}
    by_lms = defaultdict(list)
    for label in labels.values():
        by_lms[label.lms].append(label)
    real = {lms for lms, own in by_lms.items() if adapter_for(lms).wrote(own)}
    return {name: label for name, label in labels.items() if label.lms in real}


def parse_timestamp(text: str) -> datetime | None:
    """Reads one like `2024-09-20 22:35:01.123456 UTC`. Another zone's abbreviation is ambiguous."""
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


def valid_time(year: int, month: int, day: int, hour: int, minute: int, second: int) -> datetime | None:
    """The time with these parts, unless no work could have been sent then."""
    try:
        return datetime(year, month, day, hour, minute, second) if 1970 < year < 9999 else None
    except ValueError:
        return None
