"""Arguments and output that several commands share."""

import os
from collections.abc import Iterable
from pathlib import Path

import click

from deltagrade.errors import InputError
from deltagrade.terminal import say

MOST_LISTED = 15
PATH = click.Path(path_type=Path, readable=False)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
results_argument = click.argument("results", type=PATH)
several_results_argument = click.argument("folders", type=PATH, nargs=-1, required=True, metavar="RESULTS...")
student_argument = click.argument("student", callback=lambda _context, _parameter, text: as_typed(text))


def as_typed(text: str) -> str:
    """A name pasted from grades.csv is UTF-8, even under a locale that cannot spell it."""
    try:
        return os.fsencode(text).decode()
    except UnicodeError:
        return text.encode(errors="replace").decode()  # Undecodable bytes cannot be stored.


def pairs(options: Iterable[str], form: str) -> dict[str, str]:
    """The values of --match, which are written as `form`."""
    if any("=" not in pair for pair in options):
        raise InputError(f"Write --match as {form}, such as --match 4711=jdoe2.")
    return {left: right for left, _, right in (as_typed(pair).rpartition("=") for pair in options)}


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
