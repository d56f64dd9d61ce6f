"""Strategies for signals. None is shorter than its filter, and no rate lets rounding grow."""

from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

from deltagrade_reference.adaptive_filter import delay_line
from deltagrade_spec.judging import Array
from deltagrade_spec.strategies import decimals, grains

RATES = (1.0, 0.5, 0.25, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005)

# Each is orthogonal to its own shifts, so one period corrects every direction of the weights alike.
PERFECT_PERIODS = ((1.0, 0.0), (1.0, 1.0, -0.5), (1.0, 1.0, 1.0, -1.0))


class Recording(NamedTuple):
    """Starting weights, an input signal, the desired signal and a rate."""

    w: Array
    x: Array
    d: Array
    eta: float


@st.composite
def recordings(draw: st.DrawFn) -> Recording:
    """η‖u‖² is below 2 at every sample."""
    taps, grain = draw(st.sampled_from([2, 3, 1, 4, 6])), draw(grains)
    length = taps + draw(st.integers(0, 4))
    w, x, d = draw(decimals(taps, grain)), draw(decimals(length, grain)), draw(decimals(length, grain))
    loudest = np.sum(delay_line(x, taps) ** 2, axis=1).max()
    return Recording(w, x, d, draw(st.sampled_from([eta for eta in RATES if eta * loudest <= 1.9][:4])))


def with_a_strong_start(recording: Recording) -> Recording:
    """The first sample outweighs the rest of a window, which keeps R well conditioned."""
    first = max(1.0, np.ceil(np.abs(recording.x[1 : len(recording.w)]).sum()))
    return recording._replace(x=np.concatenate([[first], recording.x[1:]]))


@st.composite
def channels(draw: st.DrawFn, count: int) -> tuple[Recording, Array]:
    """A periodic signal sent through `count` channels in turn, with the last channel's response.

    Each channel lasts long enough to be learned to within 0.005.
    """
    period = np.array(draw(st.sampled_from(PERFECT_PERIODS)))
    taps = len(period)
    # Once the line is full, each period multiplies the gap to the channel by 1 − η‖u‖², at most ¼.
    eta = round(0.8 / float(period @ period), 2)
    x = np.tile(period, 7 * count)
    responses = draw(decimals((count, taps), 0.1, 1.0, zero=False))
    d = np.sum(delay_line(x, taps) * np.repeat(responses, 7 * taps, axis=0), axis=1).round(6) + 0.0
    return Recording(np.zeros(taps), x, d, eta), responses[-1]
