"""What `release` would say of an adopted master: the alarms that are accepted for it, and those that stand."""

import tomlkit

from deltagrade.assignment.loading import SETTINGS_FILE, Assignment
from deltagrade.assignment.master import Master
from deltagrade.authoring.audit.alarms import problems
from deltagrade.authoring.audit.leaks import gaps, leaks
from deltagrade.authoring.new.draft import Draft

_ABOUT_THE_TEXT = ("copy", "outside", "marker")


def settle_alarms(draft: Draft, assignment: Assignment, *, has_blank_copy: bool) -> None:
    """Lists each alarm that has an excuse in `false_alarms`, and says so. A blank copy is public by design."""
    master, accepted = Master(assignment.master), []
    alarms = list(dict.fromkeys([*leaks(assignment, master, {}), *gaps(assignment, master)]))
    for alarm in alarms:
        is_public = has_blank_copy and alarm.kind in _ABOUT_THE_TEXT and alarm.is_in_the_master
        if excuse := "your blank copy shows it too" if is_public else alarm.excuse:
            accepted.append(alarm.id)
            draft.remarks.append(f"Note: {alarm.message} Accepted as {alarm.id}, because {excuse}.")
    if accepted:
        draft.settings["false_alarms"] = list(dict.fromkeys(accepted))
        (assignment.folder / SETTINGS_FILE).write_bytes(tomlkit.dumps(draft.settings).encode())
    if standing := problems(alarms, accepted):
        draft.remarks.append("`release` will refuse this assignment until these are dealt with:")
        draft.remarks += (f"  {line}" for line in standing)
