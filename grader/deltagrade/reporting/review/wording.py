"""Entries in words."""

from deltagrade.gradebook import Entry
from deltagrade.gradebook.marks import number


def topic(entry: Entry) -> str:
    """What an entry is about, in words."""
    if entry.kind == "manual":
        return entry.item
    if entry.kind == "override":
        return f"override of {entry.item or 'the total'}"
    if entry.kind == "rubric":
        return f"rubric of {entry.grounds}"
    if entry.kind == "acceptance":
        return f"{entry.item} hold"
    if entry.kind == "extension" and entry.item:
        return entry.item
    return f"{entry.kind} on {entry.item}" if entry.item else entry.kind


def decision(entry: Entry) -> str:
    """What an entry says, in words."""
    if entry.withdrawn:
        return "withdrawn"
    if entry.kind == "confirmation":
        return "confirmed"
    if entry.kind == "acceptance":
        return "accepted"
    if entry.kind == "extension" and entry.points:
        return f"{number(entry.points)}, until {entry.text}"
    points = "" if entry.points is None else f"{number(entry.points)}/{number(entry.out_of)}"
    return " ".join(filter(None, (points, entry.text and f"“{entry.text}”")))
