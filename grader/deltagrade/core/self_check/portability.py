"""Warnings of code that runs in the student's kernel, and may not on the grader's Python or numpy."""

import linecache
from collections.abc import Iterable, Iterator
from types import FunctionType
from typing import Any

from deltagrade.core.calling.names import is_own, reachable
from deltagrade.core.calling.newer_syntax import without_newer_syntax
from deltagrade.core.calling.versions import NEWER_NAMES

_CONSEQUENCE = "Otherwise your mark may have to wait for your instructor."
_MAX_WARNINGS = 5


class Deprecations:
    """Stands in for `warnings.showwarning`, and keeps each deprecation once."""

    def __init__(self) -> None:
        self.lines: dict[str, str] = {}

    def __call__(self, message: Any, category: type, filename: str, lineno: int, *rest: Any) -> None:
        if "-packages" not in filename and filename != "<self-check>":
            self.lines.setdefault(" ".join(str(message).split()), linecache.getline(filename, lineno).strip())


def version_warnings(
    functions: Iterable[str], namespace: dict[str, Any], deprecations: Deprecations
) -> list[str]:
    """What these functions rely on that other versions lack, and what to do about it."""
    found = [
        f"{f'`{line}`' if line else 'Your code'} relies on something that later versions of numpy or Python "
        f"refuse, and the grader may have those. Rewrite it as this says: “{message}”"
        for message, line in deprecations.lines.items()
    ]
    for name in functions:
        found += [
            f"{what}, which needs Python 3.12 or later. The grader may have 3.11, so {remedy}."
            for what, remedy in _newer_features(name, namespace)
        ]
    return [f"{warning} {_CONSEQUENCE}" for warning in dict.fromkeys(found)][:_MAX_WARNINGS]


def _newer_features(name: str, namespace: dict[str, Any]) -> Iterator[tuple[str, str]]:
    reached = {name, *reachable(name, namespace)}
    for each in sorted(reached):
        value = namespace.get(each)
        if isinstance(value, FunctionType) and is_own(value.__globals__, namespace):
            source = "".join(linecache.getlines(value.__code__.co_filename))
            if without_newer_syntax(source) != source:
                yield (
                    f"The code around `{each}` has a type parameter or a newer kind of f-string",
                    "do without type parameters, and inside an f-string's braces use the other kind of "
                    "quote and no backslash",
                )
        for owner, names in NEWER_NAMES.items():
            homes = (getattr(value, "__name__", None), getattr(value, "__module__", None))
            for newer in sorted(reached.intersection(names.split())):
                if homes[0] == owner or homes == (newer, owner):
                    yield f"You use `{owner}.{newer}`", "do without it"
