"""Adaline against exact values, published tables and scikit-learn."""

from fractions import Fraction
from itertools import permutations, product

import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris
from sklearn.linear_model import SGDRegressor

from deltagrade_reference.adaline import batch_step, delta_step, error, least_squares, predict, train
from deltagrade_reference.units import net_input, with_bias
from deltagrade_spec.adaline.dynamics import Epoch
from deltagrade_spec.adaline.laws import AND
from deltagrade_spec.rules import shipped_rule
from deltagrade_spec.strategies import truth_table
from support import adaline_proofs as proofs

rule = shipped_rule("adaline")

FAUSETT_ROWS = truth_table(2)[::-1]
FIRST_EPOCH = [
    "-1/10 1/10 1/10",
    "-19/100 19/100 1/100",
    "-289/1000 91/1000 109/1000",
    "-1801/10000 1999/10000 2179/10000",
]
CYCLE = ["-15/34 8/17 1/2", "-1/2 9/17 15/34", "-19/34 8/17 1/2", "-1/2 9/17 19/34"]
# In 34ths, for the 24 orders of the rows in lexicographic order.
LIMITS_BY_ORDER = """
    -17 18 19, -18 17 19, -17 19 18, -18 19 17, -19 17 18, -19 18 17, -16 17 19, -17 16 19, -15 17 18, -15 16 17,
    -17 15 18, -16 15 17, -16 19 17, -17 19 16, -15 18 17, -15 17 16, -17 18 15, -16 17 15, -19 16 17, -19 17 16,
    -18 15 17, -17 15 16, -18 17 15, -17 16 15
"""


def exact(text):
    return [Fraction(part) for part in text.split()]


def floats(text):
    return np.array(exact(text), dtype=float)


def signs(text):
    return np.array([[1.0 if mark == "+" else -1.0 for mark in word] for word in text.split()])


def steps(w, X, t, eta):
    return [w := delta_step(w, x, target, eta) for x, target in zip(X, t, strict=True)]


@pytest.mark.parametrize(("inputs", "rows"), [*((n, 1) for n in range(1, 9)), (1, 3), (2, 4), (4, 3)])
def test_sympy_proves_that_the_delta_rule_is_gradient_descent(inputs, rows):
    assert proofs.delta_rule_minus_gradient_step(inputs, rows) == sympy.zeros(inputs + 1, 1)


def test_sympy_proves_the_fixed_points_of_and():
    eta = proofs.eta
    assert proofs.and_batch_fixed_point() == exact("-1/2 1/2 1/2")
    formula = [-sympy.Rational(1, 2), (1 - eta) / (2 - 3 * eta), (2 - eta) / (2 * (2 - 3 * eta))]
    assert [sympy.simplify(a - b) for a, b in zip(proofs.and_online_fixed_point(), formula, strict=True)] == [
        0
    ] * 3


@pytest.mark.parametrize(("start", "table"), [("0 0 0", FIRST_EPOCH), (CYCLE[-1], CYCLE)])
def test_the_first_epoch_and_the_final_cycle_of_and(start, table):
    symbolic = proofs.and_steps(exact(start), sympy.Rational(1, 10))
    assert [list(w) for w in symbolic] == [exact(row) for row in table]
    assert_allclose(steps(floats(start), AND.X, AND.t, 0.1), [floats(row) for row in table])


def test_the_trace_law_asks_for_the_exact_first_epoch():
    law = rule.laws["and-first-epoch-trace"]
    assert_allclose(
        [law.case(row, rule.defaults).data["due"] for row in range(4)], [floats(row) for row in FIRST_EPOCH]
    )


def test_each_order_of_and_has_its_own_limit_a_seventeenth_from_least_squares():
    best = least_squares(AND.X, AND.t)
    assert_allclose([*best, error(best, AND.X, AND.t)], [-0.5, 0.5, 0.5, 0.5])
    for order, limit in zip(permutations(range(4)), LIMITS_BY_ORDER.split(","), strict=True):
        X, t = AND.X[list(order)], AND.t[list(order)]
        w = train(AND.w, X, t, 0.1, 100)
        assert_allclose(w, floats(limit) / 34)
        assert_allclose(Epoch.of(X, t, 0.1, rule.defaults).limit(X, AND.w), w)
        assert_allclose([np.abs(w - best).max(), error(w, X, t)], [1 / 17, 147 / 289])


@pytest.mark.parametrize(
    ("conventions", "bound"),
    [({}, 2 / 3), ({"update": "batch"}, 1 / 2), ({"update": "batch", "batch": "mean"}, 2)],
)
def test_the_rates_below_which_and_is_stable(conventions, bound):
    def growth(eta):
        return np.abs(np.linalg.eigvals(Epoch.of(AND.X, AND.t, eta, rule.defaults | conventions).M)).max()

    assert growth(bound - 0.01) < 1 < growth(bound + 0.01)


@pytest.mark.parametrize(("eta", "separates"), [(0.49, True), (0.51, False)])
def test_the_cycle_separates_and_only_below_a_half(eta, separates):
    assert np.array_equal(predict(train(AND.w, AND.X, AND.t, eta, 200), AND.X), AND.t) == separates


@pytest.mark.parametrize(
    ("X", "t", "best", "row", "output"),
    [
        (truth_table(3), "-+++++++", "3/4 1/4 1/4 1/4", 0, "0"),
        (truth_table(4), "---------------+", "-7/8 1/8 1/8 1/8 1/8", 15, "-3/8"),
        (signs("--- --+ -+- +-- +++"), "-++++", "3/4 1/4 1/4 1/4", 0, "0"),
        (signs("--- --- --+ -++ +-+ ++-"), "--+---", "-4/5 -1/5 -1/5 1/3", 2, "-1/15"),
        (signs("---- ---+ --+- -+-- +--- ++++"), "--+++-", "-1/7 1/7 1/7 1/7 -6/7", 0, "2/7"),
        (truth_table(2).repeat([3, 1, 3, 3], axis=0), "-------+++", "-1/3 1/3 2/3", 3, "0"),
        (truth_table(2).repeat([3, 1, 4, 3], axis=0), "--------+++", "-8/23 7/23 16/23", 3, "1/23"),
        (np.array([[0.0], [1], [2], [6]]), "-+++", "1/83 18/83", 0, "1/83"),
    ],
    ids=[
        "or-of-3",
        "and-of-4",
        "five-rows",
        "one-repeat",
        "six-distinct",
        "and-tie",
        "and-strict",
        "one-real-input",
    ],
)
def test_least_squares_can_fail_on_separable_data(X, t, best, row, output):
    (targets,) = signs(t)
    w = least_squares(X, targets)
    assert_allclose(w, floats(best))
    assert_allclose(net_input(w, X)[row], floats(output), atol=1e-12)
    assert list(np.flatnonzero(np.where(net_input(w, X).round(12) >= 0, 1, -1) != targets)) == [row]


@pytest.mark.parametrize(("inputs", "census"), [(2, (14, 0, 0)), (3, (104, 64, 0)), (4, (1882, 320, 160))])
def test_how_often_least_squares_fails_on_a_threshold_function(inputs, census):
    rows = with_bias(truth_table(inputs))
    planes = np.array(list(product(np.arange(-8.5, 9), *[range(-3, 4)] * inputs)))
    functions = np.unique(np.sign(planes @ rows.T), axis=0)
    margins = (functions * (functions @ rows @ rows.T)).min(axis=1)  # The columns are orthogonal.
    assert (len(functions), (margins == 0).sum(), (margins < 0).sum()) == census


@pytest.mark.parametrize(
    ("X", "t", "best"),
    [
        ((FAUSETT_ROWS + 1) / 2, "+---", "-3/2 1 1"),
        (FAUSETT_ROWS, "+---", "-1/2 1/2 1/2"),
        (FAUSETT_ROWS, "-+--", "-1/2 1/2 -1/2"),
        (FAUSETT_ROWS, "+++-", "1/2 1/2 1/2"),
        (FAUSETT_ROWS, "-++-", "0 0 0"),
    ],
)
def test_fausetts_optima_and_xor(X, t, best):
    assert_allclose(least_squares(X, *signs(t)), floats(best), atol=1e-12)


def test_sivanandam_and_deepas_or():
    w, (t,), totals = np.full(3, 0.1), signs("+++-"), []
    for _ in range(5):
        path = [w, *steps(w, FAUSETT_ROWS, t, 0.1)]
        totals.append(sum(2 * error(*each) for each in zip(path, FAUSETT_ROWS, t, strict=False)))
        w = path[-1]
    assert_allclose(totals, [3.02, 1.938, 1.5506, 1.417, 1.377], atol=0.002)
    assert_allclose(w, [0.4575, 0.4893, 0.5204], atol=1e-4)


def test_hagans_apple_and_orange():
    # The book's unit has no bias, but its first input is always 1.
    X, t = np.array([[-1.0, -1], [1, -1]]), np.array([-1.0, 1])
    published = [[-0.4, 0.4, 0.4], [0.16, 0.96, -0.16], [0.016, 1.104, -0.016]]
    assert_allclose(steps(np.zeros(3), X[[0, 1, 0]], t[[0, 1, 0]], 0.4), published)
    assert_allclose(train(np.zeros(3), X, t, 0.4, 50), [0, 1, 0], atol=1e-9)


@pytest.mark.parametrize(
    ("standardised", "eta", "costs"),
    [
        (False, 0.01, {0: 50, 1: 2230.85396, 9: 7.823961e28}),
        (False, 0.0001, {1: 48.069163, 2: 46.756248, 9: 40.252088}),
        (True, 0.01, {1: 33.826906, 2: 23.153049, 14: 2.576877}),
    ],
)
def test_raschkas_iris_costs(standardised, eta, costs):
    X, t = load_iris().data[:100, [0, 2]], np.repeat([-1.0, 1.0], 50)
    X[37, 1] = 1.5  # The book's file is the UCI copy, which differs from Fisher's paper here.
    X = (X - X.mean(axis=0)) / X.std(axis=0) if standardised else X
    path = [np.zeros(3)]
    for _ in range(14):
        path.append(batch_step(path[-1], X, t, eta))
    assert_allclose([error(path[epoch], X, t) for epoch in costs], list(costs.values()), rtol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_agreement_with_scikit_learns_sgd_regressor(seed):
    chance = np.random.default_rng(seed)
    X, t, w = chance.normal(size=(20, seed + 1)), chance.choice([-1.0, 1.0], 20), chance.normal(size=seed + 2)
    theirs = SGDRegressor(
        penalty=None, learning_rate="constant", eta0=0.03, max_iter=7, tol=None, shuffle=False
    )
    theirs.fit(X, t, coef_init=w[1:].copy(), intercept_init=w[:1].copy())
    assert_allclose(train(w, X, t, 0.03, 7), [*theirs.intercept_, *theirs.coef_])
