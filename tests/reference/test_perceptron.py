"""The perceptron against published tables and scikit-learn. Weights are bias first."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.linear_model import Perceptron

from deltagrade_reference import perceptron
from deltagrade_spec.judging.verdicts import judge_cases
from deltagrade_spec.rules import shipped_rule

rule = shipped_rule("perceptron")

BIPOLAR = np.array([[1.0, 1], [1, -1], [-1, 1], [-1, -1]])
AND = np.array([1.0, -1, -1, -1])


def trail(step, w, X, t, epochs):
    """The weights after every step."""
    weights = [np.array(w, dtype=float)]
    for x, target in list(zip(np.array(X, dtype=float), t, strict=True)) * epochs:
        weights.append(step(weights[-1], x, target, 1.0))
    return np.array(weights[1:])


def test_fausetts_bipolar_and():
    steps = trail(partial(perceptron.dead_zone_step, theta=0), [0, 0, 0], BIPOLAR, AND, 2)
    assert steps.tolist() == [[1, 1, 1], [0, 0, 2], *[[-1, 1, 1]] * 6]


def test_fausetts_and_with_binary_inputs_and_a_threshold():
    X, step = (BIPOLAR + 1) / 2, partial(perceptron.dead_zone_step, theta=0.2)
    steps = trail(step, [0, 0, 0], X, AND, 10)
    assert steps[:4].tolist() == [[1, 1, 1], [0, 0, 1], [-1, 0, 0], [-1, 0, 0]]
    assert steps[3::4].T.tolist() == [
        [-1, -2, -2, -3, -3, -3, -4, -4, -4, -4],
        [0, 0, 0, 0, 1, 1, 1, 2, 2, 2],
        [0, 0, 1, 1, 1, 2, 2, 2, 3, 3],
    ]
    w, corrections = perceptron.train(np.zeros(3), X, AND, 1.0, 99, step=step)
    assert (w.tolist(), len(corrections)) == ([-4, 2, 3], 10)


def test_hagans_test_problem_which_has_no_bias():
    def unbiased(w, x, t, eta):
        return perceptron.binary_step(w, x, t, eta) * [0, 1, 1]

    steps = trail(unbiased, [0, 1, -0.8], [[1, 2], [-1, 2], [0, -1]], [1, 0, 0], 1)
    assert_allclose(steps[:, 1:], [[2, 1.2], [3, -0.8], [3, 0.2]])


def test_hagans_apples_and_oranges():
    steps = trail(perceptron.binary_step, [0.5, 0.5, -1, -0.5], [[1, -1, -1], [1, 1, -1]], [0, 1], 3)
    assert steps.tolist() == [[-0.5, -0.5, 0, 0.5], [0.5, 0.5, 1, -0.5], *[[-0.5, -0.5, 2, 0.5]] * 4]


def test_raschkas_iris():
    iris = load_iris()
    X, t = iris.data[:100, [0, 2]], 2.0 * iris.target[:100] - 1
    model = rule.model(rule.defaults | {"step": "2eta"})
    w, corrections = model.passes(np.zeros(3), X, t, 0.1, 10)
    assert corrections == [2, 2, 3, 2, 1, 0]
    assert_allclose(w, [-0.4, -0.68, 1.82])
    assert perceptron.score(w, X, t) == 1


@pytest.mark.parametrize("seed", range(5))
def test_it_agrees_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    X, t, start = rng.normal(size=(30, 4)), rng.choice([-1.0, 1.0], 30), rng.normal(size=5)
    theirs = Perceptron(eta0=0.3, max_iter=7, tol=None, shuffle=False)
    theirs.fit(X, t, coef_init=start[1:].copy(), intercept_init=start[:1].copy())
    w, _ = perceptron.train(start, X, t, 0.3, 7)
    assert_allclose(w, [*theirs.intercept_, *theirs.coef_[0]])
    assert_array_equal(perceptron.predict(w, X), theirs.predict(X))
    assert perceptron.score(w, X, t) == theirs.score(X, t)


def test_a_layer_agrees_with_scikit_learns_one_against_the_rest():
    X, species = load_iris(return_X_y=True)
    W = np.random.default_rng(0).normal(size=(3, 5))
    theirs = Perceptron(max_iter=1, tol=None, shuffle=False)
    theirs.fit(X, species, coef_init=W[:, 1:].copy(), intercept_init=W[:, 0].copy())
    for x, t in zip(X, 2 * np.eye(3)[species] - 1, strict=True):
        W = perceptron.layer_step(W, x, t, 1.0)
    assert_allclose(W, np.column_stack([theirs.intercept_, theirs.coef_]))


def test_novikoffs_bound_for_and_is_nine():
    assert perceptron.novikoff_bound(BIPOLAR, AND, np.array([-1.0, 1, 1])) == pytest.approx(9)
    assert perceptron.train(np.zeros(3), BIPOLAR, AND, 1.0, 99)[1] == [2, 1, 0]


def test_a_normalised_correction_has_length_one():
    w = np.array([-1.0, 0, 0])
    moved = perceptron.normalised_step(w, np.array([30.0, -40]), 1.0, 1.0)
    assert np.linalg.norm(moved - w) == pytest.approx(1)


@pytest.mark.parametrize("start", [0.0, 0.1, -0.37, 1.0])
@pytest.mark.parametrize("tie", rule.conventions["tie"])
def test_the_laws_for_a_hidden_start_accept_one_and_still_catch_a_wrong_rule(start, tie):
    conventions = rule.defaults | {"tie": tie}
    laws = ("each-epoch-follows-the-rule", "converges-from-any-start")
    cases = [case for law in laws for case in rule.laws[law].draw(conventions, 0)[1]]

    def passes(model):
        hiding = model.but(train=lambda m, w, *rest: m.passes(np.full(len(w), start), *rest)[0])
        return not any(verdict.miss for verdict in judge_cases(cases, hiding(conventions).run))

    assert passes(rule.model)
    assert not passes(rule.mistakes["step-doubled"].models[0])
