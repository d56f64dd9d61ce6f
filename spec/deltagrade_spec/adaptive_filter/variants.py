"""Other ways of being right, which differ from the reference in route, rounding or the form of the result."""

import numpy as np

from deltagrade_reference import adaptive_filter as reference
from deltagrade_spec.adaptive_filter.model import AdaptiveFilter, rule
from deltagrade_spec.judging import Array


def _by_object(model: AdaptiveFilter, x: Array, d: Array, taps: int, eta: float) -> tuple[list[float], Array]:
    running = reference.StreamingFilter(taps, eta)
    return list(map(running.step, x, d)), running.w


rule.variant("filter-object", stream=_by_object)
rule.variant(
    "single-precision", adapt=lambda m, *args: reference.adapt(*(a.astype(np.float32) for a in args))
)
rule.variant(
    "by-convolution",
    delay_line=lambda m, x, taps: np.array([np.convolve(x, pulse)[: len(x)] for pulse in np.eye(taps)]).T,
)
rule.variant(
    "by-singular-values",
    wiener=lambda m, x, d, taps: np.linalg.pinv(m.delay_line(x, taps)) @ d[:, None],
    step_limit=lambda m, x, taps: [2 * len(x) / np.linalg.norm(m.delay_line(x, taps), 2) ** 2],
)
