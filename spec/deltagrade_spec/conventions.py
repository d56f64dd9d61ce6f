"""The textbook conventions that several rules share."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from deltagrade_spec.judging import Array

Choices = Mapping[str, str]


def coded(t: Any, conventions: Choices) -> Any:
    """Bipolar targets in the assignment's labels."""
    return (t + 1) / 2 if conventions["labels"] == "binary" else t


def start_from(w: Array, conventions: Choices) -> Array:
    """Where training starts: at `w`, unless the assignment always starts from zero."""
    return w if conventions["start"] == "given" else np.zeros_like(w)
