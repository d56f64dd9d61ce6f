"""Hebb's rule against Fausett's tables. Weights are bias first."""

import numpy as np
import pytest

from deltagrade_reference import hebb
from deltagrade_reference.units import net_input
from deltagrade_spec.rules import shipped_rule
from deltagrade_spec.strategies import truth_table

rule = shipped_rule("hebb")

BIPOLAR = np.array([[1.0, 1], [1, -1], [-1, 1], [-1, -1]])
AND = np.array([1.0, -1, -1, -1])


def test_fausetts_bipolar_and():
    weights = [np.zeros(3)]
    for x, t in zip(BIPOLAR, AND, strict=True):
        weights.append(hebb.hebb_step(weights[-1], x, t, 1.0))
    assert np.array(weights[1:]).tolist() == [[1, 1, 1], [0, 0, 2], [-1, 1, 1], [-2, 2, 2]]
    assert hebb.train(np.zeros(3), BIPOLAR, AND, 1.0, 1).tolist() == [-2, 2, 2]


@pytest.mark.parametrize(("t", "due"), [(AND, [-2, 0, 0]), ((AND + 1) / 2, [1, 1, 1])])
def test_fausetts_and_fails_with_binary_inputs(t, due):
    assert hebb.train(np.zeros(3), (BIPOLAR + 1) / 2, t, 1.0, 1).tolist() == due


def test_it_misses_and_of_four_inputs_which_is_separable():
    X = truth_table(4)
    assert net_input(hebb.train(np.zeros(5), X, X.min(axis=1), 1.0, 1), X[-1]) == -6


def test_orthogonal_patterns_survive_a_reversed_bit():
    S = np.array([[1.0, 1, 1, 1, -1, -1, -1, -1], [1, -1, 1, -1, 1, -1, 1, -1]])
    T = np.array([[1.0, -1, 1], [-1, -1, 1]])
    W = hebb.associate(S, T)
    for damage in 1 - 2 * np.eye(8):
        assert [hebb.recall(W, s * damage).tolist() for s in S] == T.tolist()


@pytest.mark.parametrize("law", [law.id for law in rule.laws.values() if "w" in law.optional])
def test_the_laws_for_a_hidden_start_accept_one(law):
    hiding = rule.model.but(train=lambda m, w, *rest: m.passes(np.linspace(-0.3, 0.4, len(w)), *rest))
    rule.laws[law].verify(hiding(rule.defaults).run, conventions=rule.defaults, cases=20)
