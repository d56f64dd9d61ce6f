"""Blackboard joins the assignment's title to the username with an underscore, which both may contain."""

import os
import re
from contextlib import suppress
from itertools import pairwise

from deltagrade.lms.files import File, Folder, Refused
from deltagrade.lms.names import Label

# The receipt's words are localised, so only its shape is relied on.
_PERSON = re.compile(r"[^:\n]*:\s*(.*?)\s*\(([^()\n]+)\)\s*$", re.MULTILINE)


def with_receipts(folder: Folder, labels: dict[str, Label], origin: str) -> dict[str, Label]:
    """The same labels, with Blackboard's given their usernames, full names and original file names."""
    ours = {name: label for name, label in labels.items() if label.lms == "blackboard"}
    if not ours:
        return labels
    people: dict[str, tuple[str, str]] = {}
    originals: dict[str, str] = {}
    for name, label in ours.items():
        if not label.file and isinstance(receipt := folder[name], File):
            with suppress(Refused):
                text = receipt.read().decode(errors="replace")
                person = _PERSON.match(text[:300])
                if person and label.student.endswith(f"_{person[2]}"):
                    people[label.student] = person[2], person[1]
                originals |= _renamed(text, name.removesuffix(".txt"))
    titles = {joined.removesuffix(username) for joined, (username, _) in people.items()}
    title = _title(sorted({label.student for label in ours.values()}), titles, origin)
    for name, label in ours.items():
        student, person_name = people.get(label.student, (label.student.removeprefix(title), ""))
        file = label.file and (originals.get(name) or label.file)
        ours[name] = label._replace(student=student, name=person_name, file=file)
    return labels | ours


def _renamed(receipt: str, attempt: str) -> dict[str, str]:
    """A receipt quotes the student's comment, so it is believed only about the files of its own attempt."""
    values = [line.partition(":")[2].strip() for line in receipt.splitlines()]
    return {
        saved: given
        for given, saved in pairwise(values)
        if saved.startswith(f"{attempt}_") and re.fullmatch(r"[^./\\][^/\\]{0,200}", given)
    }


def _title(joined: list[str], from_receipts: set[str], origin: str) -> str:
    """The title with its underscore: from a receipt, else the zip's name, else all that is in common."""
    if len(from_receipts) == 1:
        return min(from_receipts)
    common = os.path.commonprefix([text[:-1] for text in joined])  # noqa: RUF071 - not paths
    options = [common[: match.end()] for match in re.finditer("_", common)]
    in_zip_name = [title for title in options if re.search(rf"_{re.escape(title)}\d{{4}}-", origin)]
    return (in_zip_name or options or [""])[-1]
