"""Other ways of being right, which differ from the reference in route, rounding or the form of the result."""

import numpy as np

from deltagrade_reference import features_and_kernels as reference
from deltagrade_reference.units import Array
from deltagrade_spec.features_and_kernels.model import FeaturesAndKernels, rule


def _keeping_net_inputs(model: FeaturesAndKernels, K: Array, t: Array, epochs: int) -> list[int]:
    alpha, a = [0] * len(t), np.zeros(len(t))
    for row in [*range(len(t))] * epochs:
        if (a[row] >= 0) != (t[row] > 0):
            alpha[row] += 1
            a += t[row] * K[:, row]
    return alpha


def _by_expanding_the_square(model: FeaturesAndKernels, A: Array, B: Array, gamma: float) -> Array:
    return np.asarray(np.exp(-gamma * (np.sum(A**2, axis=1)[:, None] - 2 * A @ B.T + np.sum(B**2, axis=1))))


rule.variant(
    "other-routes",
    gaussian_kernel=_by_expanding_the_square,
    kernel_train=_keeping_net_inputs,
    kernel_predict=lambda m, alpha, t, K: [[1 if sum(alpha * t * k) >= 0 else -1] for k in K],
)
rule.variant(
    "single-precision",
    quadratic_features=lambda m, X: reference.quadratic_features(X.astype(np.float32)),
    primal_weights=lambda m, alpha, X, t: reference.primal_weights(alpha, X, t).astype(np.float32),
    polynomial_kernel=lambda m, A, B, degree: reference.polynomial_kernel(A, B, degree).astype(np.float32),
)
