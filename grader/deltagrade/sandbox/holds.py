"""Deciding whether lost marks may be the grader's doing, and so must not be given out."""

from collections.abc import Iterable

from deltagrade.core.calling.fault import Fault
from deltagrade.core.marking.answers import MissingPackage
from deltagrade.core.results import Hold, Submission
from deltagrade.errors import GraderFault
from deltagrade.sandbox.protocol import Loaded, Obstacle

VERSIONS_REMEDY = (
    "Grade again with `--python PATH`, naming an interpreter with the students' versions. "
    "Colab has Python 3.13 and numpy 2.1.3."
)


class HoldEvidence:
    """What one notebook met that was not its own doing. It can say so falsely, but that earns no marks."""

    def __init__(self) -> None:
        self._obstacles: dict[str, Obstacle] = {}
        self._machine_trouble = ""
        self._version_errors: dict[tuple[str, str, str], str] = {}
        self._own_errors: set[tuple[str, str]] = set()

    def note_load(self, loaded: Loaded) -> None:
        """Take in what running the notebook from the top met."""
        self._obstacles |= loaded.obstacles
        self._machine_trouble = self._machine_trouble or loaded.machine_trouble

    def note_calls(self, faults: Iterable[Fault], *, quotable: bool, caught_in: str = "") -> None:
        """Take in failed calls. One that ran beside part of the solution could quote it, so is not quoted.

        An error that was caught in a call of `caught_in` matters only if that function fails.
        """
        for fault in faults:
            error = f"{fault.kind}: {fault.detail.rstrip('.')}" if quotable else "an error"
            if fault.obstacle == "machine":
                self._machine_trouble = self._machine_trouble or error
            elif fault.obstacle == "version":
                where = f", at `{fault.line}` in `{fault.function}`" if quotable and fault.line else ""
                self._version_errors.setdefault((caught_in, fault.line, fault.detail), error + where)
            else:
                self._own_errors.add((fault.line, fault.detail))

    def holds(self, submission: Submission) -> list[Hold]:
        """Why its lost marks are in doubt. Raises if the next run is to try again."""
        failed = dict.fromkeys(check.function for check in submission.checks if check.status != "passed")
        if not failed:
            return []
        if self._machine_trouble:
            raise GraderFault(
                f"The notebook met trouble on this machine ({self._machine_trouble}). Check the temporary "
                "folder's disk and quota, and grade again."
            )
        # A line that also takes a longer array for a number fails on Colab too.
        errors = [
            error
            for (caught_in, line, detail), error in self._version_errors.items()
            if caught_in in ("", *failed) and (line, detail) not in self._own_errors
        ]
        for name in failed:
            match self._obstacles.get(name):
                case Obstacle("module", module):
                    raise MissingPackage(name, module)
                case Obstacle("version", error):
                    errors.append(f"{error}, in code that `{name}` needs")
        if not errors:
            return []
        cause = f"Code that runs on Colab fails on the grader's Python or numpy, with {errors[0]}."
        return [Hold("versions", cause, VERSIONS_REMEDY)]
