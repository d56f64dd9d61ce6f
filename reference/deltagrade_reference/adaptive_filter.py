"""Adaptive filters: an Adaline without a bias, whose inputs are the latest samples of one signal."""

import numpy as np

from deltagrade_reference.units import Array


def delayed(x: Array, delay: int) -> Array:
    """x[k − delay] for each k. A signal is zero before it starts."""
    return np.concatenate([np.zeros(delay), x])[: len(x)]


def delay_line(x: Array, taps: int) -> Array:
    """Row k is u = (x[k], x[k − 1], …), newest first."""
    return np.column_stack([delayed(x, delay) for delay in range(taps)])


def adapt(w: Array, U: Array, d: Array, rates: Array) -> tuple[Array, Array]:
    """e = d − w·u, then w ← w + η e u, row by row. Gives every error, and the last weights."""
    e = np.zeros(len(d))
    for k, u in enumerate(U):
        e[k] = d[k] - w @ u
        w = w + rates[k] * e[k] * u
    return e, w


def normalised_rates(U: Array, eta: float, eps: float) -> Array:
    """η / (ε + ‖u‖²) for each row."""
    return np.asarray(eta / (eps + np.sum(U**2, axis=1)))


def lms_filter(w: Array, x: Array, d: Array, eta: float) -> tuple[Array, Array]:
    """The errors and last weights of LMS, whose rate is η at every sample."""
    return adapt(w, delay_line(x, len(w)), d, np.full(len(x), eta))


def nlms_filter(w: Array, x: Array, d: Array, eta: float, eps: float) -> tuple[Array, Array]:
    """The errors and last weights of normalised LMS, whose rate is η / (ε + ‖u‖²)."""
    U = delay_line(x, len(w))
    return adapt(w, U, d, normalised_rates(U, eta, eps))


def correlation(U: Array) -> Array:
    """R, the mean of u uᵀ."""
    return np.asarray(U.T @ U / len(U))


def cross_correlation(U: Array, d: Array) -> Array:
    """h, the mean of d u."""
    return np.asarray(U.T @ d / len(U))


def wiener(U: Array, d: Array) -> Array:
    """R⁻¹h: the fixed weights with the least mean squared error on the rows of a delay line."""
    return np.linalg.solve(correlation(U), cross_correlation(U, d))


def step_limit(U: Array) -> float:
    """2 / λmax(R): steepest descent on half the mean squared error converges for any η below this."""
    return float(2 / np.linalg.eigvalsh(correlation(U))[-1])


class StreamingFilter:
    """LMS from zero weights, for a signal that arrives one sample at a time."""

    def __init__(self, taps: int, eta: float) -> None:
        self.w: Array = np.zeros(taps)
        self.u: Array = np.zeros(taps)
        self.eta = eta

    def step(self, x: float, d: float) -> float:
        self.u = np.concatenate([[x], self.u[:-1]])
        e = float(d - self.w @ self.u)
        self.w = self.w + self.eta * e * self.u
        return e
