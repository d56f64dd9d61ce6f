"""A Gradescope autograder: `bundle` writes the zip, and `runner` is what it runs in their container."""

from typing import Literal

DECK_FILE = "deck.json"
SETTINGS_FILE = "settings.json"

Visibility = Literal["visible", "after_due_date", "after_published", "hidden"]
