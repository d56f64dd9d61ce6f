"""Known mistakes in features, kernels and the kernel perceptron."""

from collections.abc import Callable, Iterable
from itertools import combinations, combinations_with_replacement, product
from typing import Any

import numpy as np

from deltagrade_reference import features_and_kernels as reference
from deltagrade_reference.units import Array, sign, with_bias
from deltagrade_spec.features_and_kernels.model import FeaturesAndKernels, rule
from deltagrade_spec.loop_mistakes import add_loop_mistakes
from deltagrade_spec.rules import Methods


def multiplying(pairs: Callable[[range], Iterable[Any]], cross: float = 1.0) -> Methods:
    """The inputs, then the products of these `pairs` of columns. Those of two different ones are times `cross`."""

    def features(model: FeaturesAndKernels, X: Array) -> Array:
        return np.column_stack(
            [X, *(X[:, i] * X[:, j] * (1 if i == j else cross) for i, j in pairs(range(X.shape[1])))]
        )

    return {"quadratic_features": features}


def _of_squared_distance(formula: Callable[[Array, float], Any]) -> Methods:
    return {"gaussian_kernel": lambda m, A, B, gamma: formula(np.sum((A[:, None] - B) ** 2, axis=-1), gamma)}


def counting(increase: Callable[[Array, Array, Array, float], Any]) -> Methods:
    """Training that raises a row's count by `increase(its row of K, α, every target, its target)`."""

    def kernel_train(model: FeaturesAndKernels, K: Array, t: Array, epochs: int) -> Array:
        alpha = np.zeros(len(t))
        for _, row in product(range(epochs), range(len(t))):
            alpha[row] += increase(K[row], alpha, t, t[row])
        return alpha

    return {"kernel_train": kernel_train}


def _in_batches(model: FeaturesAndKernels, K: Array, t: Array, epochs: int) -> Array:
    alpha = np.zeros(len(t))
    for _ in range(epochs):
        alpha += reference.kernel_predict(alpha, t, K) != t
    return alpha


rule.mistake(
    "cross-term-missing",
    "You square each input but never multiply two different ones. The squares give circles; XOR depends on "
    "whether two inputs agree, which only their product can tell.",
    multiplying(lambda columns: zip(columns, columns, strict=True)),
)
rule.mistake(
    "squares-missing",
    "You multiply different inputs but never an input by itself. Without the squares there are no circles.",
    multiplying(lambda columns: combinations(columns, 2)),
)
rule.mistake(
    "products-repeated",
    "Each product of two different inputs appears twice, once in each order. Once is enough.",
    multiplying(lambda columns: product(columns, columns)),
)
rule.mistake(
    "features-out-of-order",
    "You have the right features in another order. That would learn just as "
    "well, but the weights would not line up with the order that the assignment states.",
    multiplying(lambda columns: [*zip(columns, columns, strict=True), *combinations(columns, 2)]),
    multiplying(lambda columns: [*combinations(columns, 2), *zip(columns, columns, strict=True)]),
    multiplying(lambda columns: [(i, j) for i in columns for j in range(i + 1)]),
)
rule.mistake(
    "features-rescaled",
    "You scale the products of different inputs, as the kernel's features do. Here they are the plain products.",
    multiplying(lambda columns: combinations_with_replacement(columns, 2), cross=2**0.5),
    multiplying(lambda columns: combinations_with_replacement(columns, 2), cross=2),
)
rule.mistake(
    "counts-ignored",
    "You add each row once, however many mistakes were made on it. It was added once for each of them.",
    {"primal_weights": lambda m, alpha, X, t: reference.primal_weights(1.0 * (alpha > 0), X, t)},
    {"primal_weights": lambda m, alpha, X, t: t @ with_bias(X)},
)
rule.mistake(
    "inputs-dropped",
    "You return the products without the inputs themselves, so every boundary is centred on the origin.",
    quadratic_features=lambda m, X: reference.quadratic_features(X)[:, X.shape[1] :],
)
rule.mistake(
    "kernel-without-one",
    "Your kernel leaves out the 1 inside the power. That 1 is the bias input, and it is what brings in the "
    "products of lower degree.",
    {"polynomial_kernel": lambda m, A, B, degree: (A @ B.T) ** degree},
    {"polynomial_kernel": lambda m, A, B, degree: 1 + (A @ B.T) ** degree},
)
rule.mistake(
    "degree-ignored",
    "Your kernel is of degree 2 whatever degree is asked for.",
    polynomial_kernel=lambda m, A, B, degree: reference.polynomial_kernel(A, B, 2),
)
rule.mistake(
    "kernel-transposed",
    "Your matrix has a row for each row of B. It should have a row for each row of A, and a column for each "
    "row of B.",
    polynomial_kernel=lambda m, A, B, degree: reference.polynomial_kernel(B, A, degree),
    gaussian_kernel=lambda m, A, B, gamma: reference.gaussian_kernel(B, A, gamma),
)
rule.mistake(
    "distance-not-squared",
    "You use the distance itself in the exponent. The Gaussian kernel uses its square.",
    _of_squared_distance(lambda squared, gamma: np.exp(-gamma * np.sqrt(squared))),
)
rule.mistake(
    "gamma-as-width",
    "You divide by γ, as if it were the width of the bump. It multiplies the squared distance, so a larger "
    "γ makes the bump narrower.",
    _of_squared_distance(lambda squared, gamma: np.exp(-squared / (2 * gamma**2))),
    _of_squared_distance(lambda squared, gamma: np.exp(-squared / gamma)),
)
rule.mistake(
    "targets-left-out",
    "You weigh each training row by its count alone, so all of them vote for the positive class. A row's "
    "vote takes its sign from its target.",
    counting(lambda k, alpha, t, target: sign(k @ alpha) != target),
    primal_weights=lambda m, alpha, X, t: alpha @ with_bias(X),
    kernel_predict=lambda m, alpha, t, K: sign(K @ alpha),
)
rule.mistake(
    "bias-left-at-zero",
    "Your weights have no bias, or it stays at zero. Each correction adds a bias input of 1 with the row.",
    {"primal_weights": lambda m, alpha, X, t: np.array([0.0, *(alpha * t) @ X])},
    {"primal_weights": lambda m, alpha, X, t: (alpha * t) @ X},
)
rule.mistake(
    "bias-added",
    "You add a bias to the votes. The kernel has taken its place, so the votes alone give the net input.",
    {"kernel_predict": lambda m, alpha, t, K: sign((K + 1) @ (alpha * t))},
    {"kernel_predict": lambda m, alpha, t, K: sign(K @ (alpha * t) + 1)},
    counting(lambda k, alpha, t, target: sign((k + 1) @ (alpha * t)) != target),
)
rule.mistake(
    "tie-not-positive",
    "A net input of exactly zero belongs to the class +1. So a tie is a mistake for a negative row, and for "
    "a negative row only.",
    {"kernel_predict": lambda m, alpha, t, K: np.sign(K @ (alpha * t))},
    {"kernel_predict": lambda m, alpha, t, K: -sign(-K @ (alpha * t))},
    counting(lambda k, alpha, t, target: target * (k @ (alpha * t)) <= 0),
    counting(lambda k, alpha, t, target: -sign(-k @ (alpha * t)) != target),
)
rule.mistake(
    "counts-carry-a-sign",
    "Your counts go down for negative rows. Here α only counts mistakes, and the target gives the sign when "
    "the counts are used.",
    counting(lambda k, alpha, t, target: target * (sign(k @ alpha) != target)),
    counting(lambda k, alpha, t, target: target * (sign(k @ (alpha * t)) != target)),
)
rule.mistake(
    "counts-every-row",
    "Every row's count goes up on every pass. It should go up only when that row is misclassified.",
    kernel_train=lambda m, K, t, epochs: np.full(len(t), epochs),
)
rule.mistake(
    "batch-for-online",
    "You judge all the rows with the same counts and then raise them together. Here a count goes up at "
    "once, so the very next row already feels it.",
    kernel_train=_in_batches,
)
rule.mistake(
    "single-pass",
    "You go through the rows only once, however many passes are allowed. Is your `return` inside the loop?",
    {"kernel_train": lambda m, K, t, epochs: reference.kernel_train(K, t, 1)},
    {"kernel_train": lambda m, K, t, epochs: reference.kernel_train(K, t, 1) if epochs else None},
)
add_loop_mistakes(rule, "kernel_train", ["one-epoch-short", "one-epoch-extra", "zero-epochs-mishandled"])
