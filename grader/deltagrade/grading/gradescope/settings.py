"""What the instructor chose when writing the zip."""

from dataclasses import dataclass
from typing import Literal

DECK_FILE = "deck.json"
SETTINGS_FILE = "settings.json"

Visibility = Literal["visible", "after_due_date", "after_published", "hidden"]


@dataclass(frozen=True)
class AutograderSettings:
    """The options of `write_autograder`, which the zip carries to the container."""

    visibility: Visibility = "visible"
    minutes: float = 10
    """Gradescope's timeout for the assignment."""
