"""Noticing when a graded call uses what the assignment rules out. Experiments elsewhere are free."""

import sys
from collections.abc import Callable, Sequence
from types import CodeType, FrameType
from typing import Any


class Watch:
    """A rule is a package (`sklearn`), a library's function (`lstsq`) or both (`numpy.linalg.lstsq`)."""

    def __init__(self, rules: Sequence[str]) -> None:
        self._rules = {rule: rule.split(".") for rule in rules}
        self._rule_broken_by: dict[CodeType, str] = {}

    def call(self, function: Callable[..., Any], arguments: dict[str, Any]) -> tuple[Any, str]:
        """The function's value, and a rule that it broke, if any."""
        broken: list[str] = []

        def profile(frame: FrameType, event: str, callee: Any) -> None:
            if event == "call" and frame.f_globals is not function.__globals__:
                code = frame.f_code
                if code not in self._rule_broken_by:
                    name = getattr(code, "co_qualname", code.co_name)  # Python 3.10 has only the second.
                    self._rule_broken_by[code] = self._rule_against(
                        f"{frame.f_globals.get('__name__')}.{name}"
                    )
                if self._rule_broken_by[code]:
                    broken.append(self._rule_broken_by[code])
            elif event == "c_call" and frame.f_globals is function.__globals__:
                dotted = f"{callee.__module__}.{callee.__qualname__}"  # Such as builtins.sum or math.exp.
                broken.extend(filter(None, [self._rule_against(dotted)]))

        before = sys.getprofile()
        sys.setprofile(profile)
        try:
            value = function(**arguments)
            if sys.getprofile() is not profile:
                broken.append("sys.setprofile")
        finally:
            sys.setprofile(before)
        return value, broken[0] if broken else ""

    def _rule_against(self, dotted: str) -> str:
        for rule, parts in self._rules.items():
            # In order, but not adjacent: `numpy.linalg.lstsq` lives in `numpy.linalg._linalg`.
            remaining = iter(dotted.split("."))
            if all(part in remaining for part in parts):
                return rule
        return ""
