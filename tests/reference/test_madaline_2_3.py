"""MRII and MRIII against steps worked by hand, what each promises, and scikit-learn's backpropagation."""

from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neural_network import MLPRegressor

from deltagrade_reference import madaline_2_3 as madaline
from deltagrade_spec.madaline_2_3.laws import WORKED_EXAMPLE, network_loss


def random_layers(rng, sizes):
    return [rng.uniform(-1, 1, (units, below + 1)) for below, units in pairwise(sizes)]


def test_the_mrii_step_worked_in_the_notebook():
    hidden, output = madaline.mrii_step(*WORKED_EXAMPLE)
    assert_allclose(hidden, [[0.5, 1], [-0.5, 0.6], [-0.25, 1.25]])
    assert_array_equal(output, WORKED_EXAMPLE.layers[1])


def test_a_flip_has_to_beat_the_latest_count():
    layers = [np.array([[0.1, 0.0], [0.2, 0.0]]), np.array([[0.4, -1.0, 0.0], [-0.5, -1.0, 1.0]])]
    hidden, _ = madaline.mrii_step(layers, np.ones(1), np.ones(2))
    assert_allclose(hidden, [[-0.45, -0.55], [0.2, 0]])


def test_mrii_always_mends_the_example():
    rng = np.random.default_rng(0)
    for _ in range(100):
        layers, x, t = random_layers(rng, (3, 4, 3, 3)), rng.normal(size=3), rng.choice([-1.0, 1.0], 3)
        assert_array_equal(madaline.network_output(madaline.mrii_step(layers, x, t), x), t)


def test_the_mriii_step_worked_in_the_notebook():
    (W,) = madaline.mriii_step([np.zeros((1, 2))], np.array([2.0]), np.ones(1), 1.0, 0.1)
    assert_allclose(W, [[0.947, 1.894]], atol=5e-4)


def test_mriii_nears_the_gradient_in_proportion_to_the_nudge():
    rng = np.random.default_rng(1)
    example = random_layers(rng, (2, 3, 2, 2)), rng.normal(size=2), np.array([1.0, -1.0]), 0.5
    exact = np.concatenate(network_loss.descend(*example), axis=None)
    coarse, fine = (
        np.linalg.norm(np.concatenate(madaline.mriii_step(*example, nudge), axis=None) - exact)
        for nudge in (1e-3, 1e-5)
    )
    assert coarse / fine == pytest.approx(100, rel=0.02)


def test_mriii_agrees_with_scikit_learn():
    rng = np.random.default_rng(2)
    x, t = rng.normal(size=3), np.array([1.0, -1.0])
    theirs = MLPRegressor(
        hidden_layer_sizes=(4, 2),
        activation="tanh",
        solver="sgd",
        alpha=0,
        learning_rate_init=0.1,
        momentum=0,
        random_state=0,
    ).partial_fit([x], [t])
    # Its last layer is linear. As the identity, that passes our tanh outputs on unchanged.
    theirs.coefs_[-1][:], theirs.intercepts_[-1][:] = np.eye(2), 0

    def layers():
        return [np.column_stack([b, V.T]) for b, V in zip(theirs.intercepts_, theirs.coefs_, strict=True)][:2]

    ours = madaline.mriii_step(layers(), x, t, 0.1, 1e-7)
    theirs.partial_fit([x], [t])
    for mine, other in zip(ours, layers(), strict=True):
        assert_allclose(mine, other, atol=1e-6)
