"""Judging that the same work gives the same result, whatever else goes on beside it."""

from typing import Any

from deltagrade_spec.judging import Miss, as_array, as_parts, close, show

SHARED_STATE = (
    "Two of your objects interfere with each other. Whatever is set in the body of the class, in a default "
    "argument or in a global is shared by all of them. Make each object's own in its methods, on `self`."
)


def alike(reply: Any, *, problem: str, symptom: str) -> None:
    """Judges that the two parts of the reply are equal."""
    first, second = (as_array(part).ravel() for part in as_parts(reply, 2))
    if first.shape != second.shape or not close(first, second):
        raise Miss(f"{problem}: {show(first)}, then {show(second)}", symptom=symptom, trait=symptom)
