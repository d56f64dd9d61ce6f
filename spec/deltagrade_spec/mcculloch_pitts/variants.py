"""Other right designs, and other forms of result."""

import numpy as np

from deltagrade_reference import mcculloch_pitts as reference
from deltagrade_spec.mcculloch_pitts.model import rule

rule.variant(
    "thresholds-half-way",
    fire=lambda m, w, theta, X: (X @ w >= theta).tolist(),
    and_unit=lambda m, n: ([1] * n, n - 0.5),
    or_unit=lambda m, n: ([1] * n, 0.5),
    not_unit=lambda m: (-2, -1),
    xor_network=lambda m: ([[1, 1], [-1, -1]], [0.5, -1.5], [1, 1], 1.5),
    network_for=lambda m, X, t: (2 * X - 1, X.sum(axis=1) - 0.5, t, 0.5),  # A detector for each row.
)
rule.variant(
    "fractions-that-round",
    fire_with_veto=lambda m, links, theta, X: reference.fire(
        np.where(links < 0, -len(links), links), theta, X
    ),
    and_unit=lambda m, n: (np.full(n, 1 / n), 1),
    or_unit=lambda m, n: (np.arange(1, n + 1)[:, None], 1e-20),
    pattern_unit=lambda m, pattern: (np.where(pattern, 0.7, -5), 0.7 * pattern.sum()),
    xor_network=lambda m: ([[1, 0], [0, 1], [1, 1]], [1, 1, 2], [0.1, 0.1, -0.2], 0.1),
)
