"""Judges of what a filter did, where no single value is due."""

from typing import Any

import numpy as np

from deltagrade_spec.judging import Array, Miss, as_array, as_parts, close, show


def share_their_past(first: Any, second: Any, *, length: int, shared: int) -> None:
    """Judges that signals which begin alike give errors that begin alike."""
    one, other = (as_array(as_parts(reply, 2)[0], (length,))[:shared] for reply in (first, second))
    if not close(one, other):
        raise Miss(
            f"began their errors with {show(one)} and with {show(other)}, though the signals differ only "
            f"from sample {shared} on"
        )


def ends_within(reply: Any, *, channel: Array, distance: float) -> None:
    """Judges that the last weights are within `distance` of the channel."""
    w = as_array(as_parts(reply, 2)[1], channel.shape)
    gap = float(np.linalg.norm(w - channel))
    if gap > distance:
        raise Miss(
            f"ended with the weights {show(w)}, which are {show(gap)} from the channel {show(channel)}; "
            f"they should be within {show(distance)}"
        )
