"""The same laws through other interfaces and conventions, by way of the pytest API."""

import math
import re

import numpy as np
import pytest
from pytest import fail, skip

from deltagrade.core.calling.forbidden import Watch
from deltagrade.core.deck import Role
from deltagrade.core.marking.binding import Binding
from deltagrade.errors import InputError
from deltagrade.testing import assignment_tests, law_tests
from deltagrade_spec import Miss, call
from support.authoring import assignment

STEP, TRAINING = "delta-rule-is-gradient", "training-equals-its-steps"


def run(law, implementation, calls=None, rule="adaline", **conventions):
    law_tests(rule, implementation, calls=calls, conventions=conventions, laws=[law], cases=15, seed=0)(law)


def plain(w, x, t, eta):
    return w + eta * (t - w @ x) * x


LAYOUTS = {
    "first": lambda w, x, t, eta: plain(w, np.append(1, x), t, eta),
    "last": lambda w, x, t, eta: plain(w, np.append(x, 1), t, eta),
    "column": lambda w, x, t, eta: plain(w, x, t, eta) * x[0],
    "column-last": lambda w, x, t, eta: plain(w, x, t, eta) * x[-1],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_bias_layout_passes_under_its_own_name_or_any_and_no_other(layout):
    functions = {"delta_step": LAYOUTS[layout]}
    run(STEP, functions, bias=layout)
    run(STEP, functions, bias="any")
    with pytest.raises(fail.Exception):
        run(STEP, functions, bias=[other for other in LAYOUTS if other != layout])


def lms(w, X, t, eta, epochs):
    for _ in range(epochs):
        for x, target in zip(X, t, strict=True):
            w[:] = LAYOUTS["first"](np.array(w), x, target, eta)
    return w


class Unit:
    def __init__(self, eta, epochs):
        self.settings = eta, epochs

    def fit(self, X, t):
        self.w = lms(getattr(self, "w", np.random.normal(size=X.shape[1] + 1)), X, t, *self.settings)
        return self


@pytest.mark.parametrize(
    "code",
    [
        "lms(X=X, t=t, w=w, epochs=epochs, eta=eta)",
        "lms(w.tolist(), X.tolist(), t.tolist(), eta, epochs)",
        "lms(w, X, t, eta, epochs); w",
        "m = Unit(eta, epochs); m.w = w; m.fit(X, t); m.w",
        "list(map(lambda start: lms(start, X, t, eta, epochs), [w]))[0]",
    ],
)
def test_a_call_reaches_any_interface(code):
    run(TRAINING, {"lms": lms, "Unit": Unit}, {"train": code})


def test_a_hidden_start_runs_only_the_laws_that_do_without_it():
    calls = {"train": "Unit(eta, epochs).fit(X, t).w"}
    test = law_tests("adaline", {"Unit": Unit}, calls=calls, cases=10, seed=0)
    test("each-epoch-follows-the-rule")
    with pytest.raises(skip.Exception, match=r"does not use `w`.*each-epoch-follows-the-rule"):
        test(TRAINING)
    with pytest.raises(fail.Exception, match="does not use `w`"):
        run(TRAINING, {"Unit": Unit}, calls)


def test_an_open_convention_must_be_followed_throughout():
    def batch_step(w, X, t, eta):
        return w + sum(LAYOUTS["first"](w, x, y, eta) - w for x, y in zip(X, t, strict=True))

    functions = {
        "delta_step": lambda w, x, t, eta: LAYOUTS["first"](w, x, t, 2 * eta),
        "batch_step": batch_step,
    }
    test = law_tests("adaline", functions, conventions={"step": "any"}, cases=10, seed=0)
    test(STEP)
    with pytest.raises(fail.Exception):
        test("batch-rule-is-gradient")


def test_a_failure_can_be_pasted_and_is_shown_in_the_users_own_layout():
    functions = {"f": lambda x, t, w, b, eta: (w + eta * (t - b - w @ x) * x, b)}
    with pytest.raises(fail.Exception) as failure:
        run(STEP, functions, {"delta_step": "f(x, t, w, b, eta)"}, bias="separate")
    _, source, problem = str(failure.value).split("\n\n")
    assert eval(source.strip(), {"np": np, **functions})[1] == 0
    assert re.fullmatch(r"returned \((\[[\d.]+\]), 0\); it should be \(\1, 0\.5\)\.", problem)


def test_separate_biases_have_their_own_names_and_come_back_as_pairs():
    role = Role("f(W, b_W, v, b_v)", ["f"], {"W": "weight-rows", "v": "weights"}, ["weight-rows", "weights"])
    binding, W, v = Binding({"f": role}, "separate"), np.array([[1.0, 2], [3, 4]]), np.array([5.0, 6, 7])
    asked = call("f", W, v)
    assert (
        binding.source(asked)
        == "f(np.array([[2.0], [4.0]]), np.array([1.0, 3.0]), np.array([6.0, 7.0]), 5.0)"
    )
    back = binding.reply(asked, [[[[2], [4]], [1, 3]], [[6, 7], 5]])
    assert [part.tolist() for part in back] == [W.tolist(), v.tolist()]
    assert "instead of the pair (weights, bias)" in str(binding.reply(asked, [[1, 2, 3], 5]))
    assert binding.problem(asked, Miss("returned [5, 6, 7]")).endswith(
        "(weights are shown with the bias first)"
    )


def test_an_assignments_calls_and_bans_apply(tmp_path):
    settings = """rule = "adaline"
        forbidden = ["np.append"]
        roles.delta_step = { call = "f(w, x, t, eta)", laws.delta-rule-is-gradient = 1 }"""
    folder = assignment(tmp_path, settings)
    assignment_tests(folder, {"f": lambda w, x, t, eta: plain(w, np.r_[1, x], t, eta)}, cases=5, seed=0)(STEP)
    with pytest.raises(fail.Exception, match=r"used `numpy\.append`"):
        assignment_tests(folder, {"f": LAYOUTS["first"]}, cases=5, seed=0)(STEP)
    with pytest.raises(fail.Exception, match="no function or class named `f`"):
        assignment_tests(folder, {})(STEP)


@pytest.mark.parametrize(
    ("rule", "function"),
    [
        ("lstsq", lambda: np.linalg.lstsq(np.eye(2), np.ones(2))),
        ("numpy.linalg", lambda: np.linalg.inv(np.eye(2))),
        ("numpy.dot", lambda: np.dot([1], [1])),
        ("sum", lambda: sum([1])),
        ("math.exp", lambda: math.exp(1)),
    ],
)
def test_a_ban_is_noticed(rule, function):
    assert Watch([rule]).call(function, {})[1] == rule
    assert Watch([rule]).call(lambda: np.ones(2) @ np.ones(2), {}) == (2, "")


def test_nothing_to_test_is_an_error():
    with pytest.raises(InputError, match="Nothing is named as a role"):
        law_tests("adaline", math)
    with pytest.raises(InputError, match=f"Did you mean '{STEP}'"):
        law_tests("adaline", {"delta_step": plain}, laws=["delta_rule_is_gradient"])
