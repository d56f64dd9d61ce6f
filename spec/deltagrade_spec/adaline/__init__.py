"""Adaline. Importing the modules declares their laws, mistakes and variants on the rule."""

from deltagrade_spec.adaline import (  # noqa: F401
    laws,
    output_mistakes,
    step_mistakes,
    training_laws,
    training_mistakes,
    variants,
)
from deltagrade_spec.adaline.model import rule

__all__ = ["rule"]
