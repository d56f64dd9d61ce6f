"""Grading notebooks on the early neural learning rules by mathematical law.

Each name here does what the command of that name does. They load on first use, so that importing this
package costs nothing, and so that a student's process never holds what marking needs. This file uses
no library for that, because it also runs under `grade --python`, in an environment that is not ours.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from deltagrade.authoring.audit.auditing import audit_assignment as audit_assignment
    from deltagrade.authoring.new.starting import new as new
    from deltagrade.authoring.release import release as release
    from deltagrade.core.results import CheckResult as CheckResult
    from deltagrade.core.results import Submission as Submission
    from deltagrade.errors import GraderFault as GraderFault
    from deltagrade.errors import InputError as InputError
    from deltagrade.export import export_sheet as export_sheet
    from deltagrade.freeform import inspect as inspect
    from deltagrade.grading.check import check as check
    from deltagrade.grading.gradescope.bundle import write_autograder as write_autograder
    from deltagrade.grading.run import Report as Report
    from deltagrade.grading.run import grade as grade
    from deltagrade.grading.run import replay as replay
    from deltagrade.reporting.feedback.pages import write_feedback as write_feedback
    from deltagrade.reporting.similarity.comparing import similar as similar

_HOMES = {
    "release": "authoring.release",
    "audit_assignment": "authoring.audit.auditing",
    "new": "authoring.new.starting",
    "check": "grading.check",
    "export_sheet": "export",
    "GraderFault": "errors",
    "InputError": "errors",
    "Report": "grading.run",
    "grade": "grading.run",
    "replay": "grading.run",
    "inspect": "freeform",
    "CheckResult": "core.results",
    "Submission": "core.results",
    "write_feedback": "reporting.feedback.pages",
    "similar": "reporting.similarity.comparing",
    "write_autograder": "grading.gradescope.bundle",
}
__all__ = sorted(_HOMES)


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
