"""Things that stop a release, each of which the instructor can accept as a false alarm."""

import hashlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Alarm:
    """Something in a handout that looks wrong. Its id is what `false_alarms` lists."""

    kind: str
    evidence: str
    """The text that raised it. Accepting an alarm does not outlast a change in that text."""
    message: str
    excuse: str = ""
    """Why it is most likely false, if it is. `new` accepts such an alarm, but `release` never does."""
    is_in_the_master: bool = False
    """Whether what raised it stands in one of the master's own cells."""

    @property
    def id(self) -> str:
        return f"{self.kind}-{hashlib.sha256(self.evidence.encode(errors='replace')).hexdigest()[:8]}"


def problems(alarms: Iterable[Alarm], accepted: Collection[str]) -> list[str]:
    """A line for each alarm that is not accepted, and then how to accept one."""
    standing = list(dict.fromkeys(alarm for alarm in alarms if alarm.id not in accepted))
    if not standing:
        return []
    advice = (
        "If one is a false alarm, list its id above the first [table] of assignment.toml, as in "
        f'false_alarms = ["{standing[0].id}"].'
    )
    return [*(f"{alarm.message} [{alarm.id}]" for alarm in standing), advice]
