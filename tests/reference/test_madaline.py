"""Madaline and MRI against published tables."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from deltagrade_reference.adaline import delta_step
from deltagrade_reference.madaline import dissenters, madaline_predict, mri_step, mri_train
from deltagrade_spec.judging import Miss
from deltagrade_spec.madaline.laws import XOR_NETWORKS, XOR_STARTS, XOR_T, XOR_X
from deltagrade_spec.madaline.model import Madaline, as_many_as_needed, mri, to_output
from deltagrade_spec.madaline.variants import reflect
from deltagrade_spec.rules import shipped_rule

rule = shipped_rule("madaline")

FAUSETT = XOR_STARTS[0].W


def solves(model, W, gate, epochs, order=slice(None), eta=0.5):
    trained = model({}).mri_train(W.copy(), XOR_X[order], XOR_T[order], eta, gate, epochs)
    return np.array_equal(madaline_predict(trained, XOR_X, gate), XOR_T)


def literally(margin):
    """The textbook sentence, word for word: reverse the unit that is closest to zero."""

    def reverse(w, x, t, eta):
        return to_output(margin)(w, x, -1.0 if w[0] + w[1:] @ x >= 0 else 1.0, eta)

    return Madaline.but(**mri(lambda W, a, t, needed: [np.argmin(np.abs(a))], reverse))


@pytest.mark.parametrize("network", XOR_NETWORKS, ids=lambda network: network.gate)
def test_xor_is_represented(network):
    assert list(madaline_predict(*network)) == [-1, 1, 1, -1]


def test_the_published_first_epoch_and_final_weights():
    W, table = FAUSETT, []
    for x, t in zip(XOR_X, XOR_T, strict=True):
        table.append(W := mri_step(W, x, t, 0.5, "or"))
    published = [
        [[-0.475, -0.725, -0.575], [-0.575, -0.625, -0.525]],
        [[0.3375, 0.0875, -1.3875], [-0.575, -0.625, -0.525]],
        [[0.3375, 0.0875, -1.3875], [0.1625, -1.3625, 0.2125]],
        [[-0.98125, 1.40625, -0.06875], [-0.99375, -0.20625, 1.36875]],
    ]
    assert_allclose(table, published)
    final = mri_train(FAUSETT, XOR_X, XOR_T, 0.5, "or", 10)
    assert_allclose(final, [[-1.07, 1.32, -1.34], [-1.08, -1.29, 1.29]], atol=0.005)


@pytest.mark.parametrize("order", [[1, 2, 3, 0], [1, 3, 2, 0], [2, 3, 0, 1], [3, 0, 1, 2], [3, 2, 0, 1]])
def test_fausetts_final_weights_come_from_other_row_orders(order):
    final = mri_train(FAUSETT, XOR_X[order], XOR_T[order], 0.5, "or", 10)
    assert_allclose(final, [[-0.99, -0.73, 1.53], [-1.09, 1.27, -1.33]], atol=0.005)


@pytest.mark.parametrize(("start", "epochs"), list(zip(XOR_STARTS, [30, 16, 16], strict=True)))
def test_xor_is_learned_from_every_named_start(start, epochs):
    models = {"reference": Madaline} | {
        name: m for name, m in rule.variants.items() if "increments" not in name
    }
    assert [name for name, model in models.items() if not solves(model, start.W, start.gate, epochs)] == []


@pytest.mark.parametrize("margin", [1e-6, 0.01, 0.1])
def test_a_correct_rule_can_stay_stuck(margin):
    stuck = np.array([[-0.3, -0.2, 0.0], [0.3, -0.2, 0.2]])
    assert not solves(Madaline.but(**mri(move=to_output(margin))), stuck, "and", 1000, slice(None, None, -1))


@pytest.mark.parametrize(
    ("model", "eta", "percent"),
    [
        (literally(1e-6), 0.5, 13),
        (Madaline.but(**mri(lambda W, a, t, needed: dissenters(a, t)[:1], to_output(1e-6))), 0.5, 83),
        (Madaline.but(**mri(as_many_as_needed, to_output(0.1))), 0.5, 87),
        (Madaline.but(**mri(as_many_as_needed, to_output(1.0))), 0.5, 100),
        (Madaline.but(**mri(as_many_as_needed, reflect)), 0.5, 96),
        (Madaline.but(**mri(as_many_as_needed, delta_step)), 0.5, 100),
    ],
)
def test_how_often_xor_is_learned_under_an_or_gate(model, eta, percent):
    starts = np.random.default_rng(0).uniform(-0.5, 0.5, (100, 2, 3))
    solved = sum(solves(model, W, "or", 30, slice(None, None, -1), eta) for W in starts)
    assert abs(solved - percent) <= 3 * np.sqrt(percent * (100 - percent) / 100)


def test_the_textbook_sentence_passes_the_agreed_check_and_fails_the_strict_one():
    run = literally(0.1)({}).run
    rule.laws["mri-flips-least-confident"].verify(run, conventions={})
    with pytest.raises(Miss):
        rule.laws["mri-chooses-among-wrong-voters"].verify(run, conventions={})
