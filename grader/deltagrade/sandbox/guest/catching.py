"""Seeing the errors that a student's own `try` catches, since one may be due to the grader's versions."""

import dis
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import CodeType, FrameType
from typing import Any

from deltagrade.core.calling.names import is_own, own_functions
from deltagrade.core.calling.versions import VERSION_ERRORS

_BEGINS_A_HANDLER = dis.opmap["PUSH_EXC_INFO"]


def can_catch(name: str, namespace: dict[str, Any]) -> bool:
    """Whether a function, or one that it reaches, has a `try` or a `with`. Watching slows any other in vain."""
    return any(_has_handler(function.__code__) for function in own_functions(name, namespace))


@contextmanager
def errors_met(namespace: dict[str, Any]) -> Iterator[dict[object, BaseException]]:
    """Collects the first error at each place in the student's functions that could catch it."""
    met: dict[object, BaseException] = {}

    def on_event(frame: FrameType, event: str, details: Any) -> Any:
        if event == "exception" and isinstance(details[1], VERSION_ERRORS):
            met.setdefault((frame.f_code, frame.f_lasti), details[1].with_traceback(details[2]))
        return on_event

    def on_call(frame: FrameType, event: str, details: Any) -> Any:
        if not is_own(frame.f_globals, namespace) or not frame.f_code.co_exceptiontable:
            return None
        frame.f_trace_lines = False
        return on_event

    sys.settrace(on_call)
    try:
        yield met
    finally:
        sys.settrace(None)


@cache
def _has_handler(code: CodeType) -> bool:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return _BEGINS_A_HANDLER in code.co_code[::2] or any(map(_has_handler, inner))
