"""Marking notebooks: a class, one file, and the places where that work runs."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Job:
    """One notebook to mark. Its result carries `student` as its label."""

    student: str
    name: str
    notebook: bytes
    files: dict[str, bytes] = field(default_factory=dict)
    """The student's own modules, data and other notebooks, by their paths from the notebook's folder."""
