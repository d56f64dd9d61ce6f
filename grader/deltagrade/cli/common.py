"""Arguments and output that several commands share."""

import os
from pathlib import Path

import click

from deltagrade.terminal import say

MOST_LISTED = 15
PATH = click.Path(path_type=Path, readable=False)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
results_argument = click.argument("results", type=PATH)
student_argument = click.argument("student", callback=lambda _context, _parameter, text: as_typed(text))


def as_typed(text: str) -> str:
    """A name pasted from grades.csv is UTF-8, even under a locale that cannot spell it."""
    try:
        return os.fsencode(text).decode()
    except UnicodeError:
        return text.encode(errors="replace").decode()  # Undecodable bytes cannot be stored.


def print_json(value: object) -> None:
    """Prints a value, which may be a dataclass, as one line of JSON."""
    import json
    from dataclasses import asdict

    print(json.dumps(value, default=asdict))


def list_some(heading: str, lines: list[str], *, rest: str = "", style: str = "yellow") -> None:
    """A heading and its lines, if any. With `rest`, which says where they all are, only the first few."""
    if lines:
        say(f"\n{heading} ({len(lines):,}):", style=style)
        shown = lines[:MOST_LISTED] if rest else lines
        say("\n".join(f"  {' '.join(line.split())[:400]}" for line in shown))
        if len(lines) > len(shown):
            say(f"  and {len(lines) - len(shown):,} more, in {rest}")
