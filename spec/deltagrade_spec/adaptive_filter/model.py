"""An adaptive filter's roles, answered by the reference. No filter has a bias."""

import numpy as np

from deltagrade_reference import adaptive_filter as reference
from deltagrade_spec.judging import Array
from deltagrade_spec.models import Model, as_method, role
from deltagrade_spec.rules import Rule


class AdaptiveFilter(Model):
    """The right answer to each of an adaptive filter's roles."""

    adapt = as_method(reference.adapt)
    """The loop over the samples. A mistake made here shows in every role that learns."""
    normalised_rates = as_method(reference.normalised_rates)
    delayed = as_method(reference.delayed)
    delay_line = role(as_method(reference.delay_line))

    @role
    def lms_filter(self, w: Array, x: Array, d: Array, eta: float) -> tuple[Array, Array]:
        return self.adapt(w, self.delay_line(x, len(w)), d, np.full(len(x), eta))

    @role
    def nlms_filter(self, w: Array, x: Array, d: Array, eta: float, eps: float) -> tuple[Array, Array]:
        U = self.delay_line(x, len(w))
        return self.adapt(w, U, d, self.normalised_rates(U, eta, eps))

    @role
    def wiener(self, x: Array, d: Array, taps: int) -> Array:
        return reference.wiener(self.delay_line(x, taps), d)

    @role
    def step_limit(self, x: Array, taps: int) -> float:
        return reference.step_limit(self.delay_line(x, taps))

    @role
    def stream(self, x: Array, d: Array, taps: int, eta: float) -> tuple[Array, Array]:
        """The errors of a new filter object that is fed one sample at a time, and its last weights."""
        return self.lms_filter(np.zeros(taps), x, d, eta)

    @role
    def two_streams(self, x: Array, d: Array, taps: int, eta: float) -> tuple[Array, Array]:
        """A new filter's errors when it runs alone, and when another takes a step after each of its own."""
        errors = self.stream(x, d, taps, eta)[0]
        return errors, errors

    @role
    def cancel(self, reference: Array, microphone: Array, taps: int, eta: float) -> Array:
        return self.lms_filter(np.zeros(taps), reference, microphone, eta)[0]

    @role
    def equaliser(self, received: Array, sent: Array, taps: int, delay: int, eta: float) -> Array:
        return self.lms_filter(np.zeros(taps), received, self.delayed(sent, delay), eta)[1]


rule = Rule("adaptive-filter", AdaptiveFilter)
