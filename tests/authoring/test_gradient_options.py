"""Penalties, several outputs, several losses and Hessians, against answers as students write them."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import sympy

from deltagrade.assignment.drawing import draw_laws
from deltagrade.assignment.resolving import Unbound
from deltagrade.assignment.settings import RoleSettings, read_settings
from deltagrade.core.marking.binding import Binding
from deltagrade.core.marking.scorer import Scorer
from deltagrade.core.self_check.live import LiveAnswers
from deltagrade_spec import call, rule_from_loss
from deltagrade_spec.judging.verdicts import judge_cases
from deltagrade_spec.traces import mistake_traces
from support.authoring import blocks
from support.marking import lost, named

GUIDE = {}
exec(blocks("authors/authoring.md", "python")[2], GUIDE)


def logistic(a, t):
    return sympy.log(1 + sympy.exp(a)) - t * a


def margins(a, t):
    right = sum(each * target for each, target in zip(a, t, strict=True))
    return sum(sympy.Max(0, 1 + each - right) * (1 - target) for each, target in zip(a, t, strict=True))


RULES = {
    "logistic": rule_from_loss("", logistic, penalty=lambda w: w**2 / 2),
    "lasso": rule_from_loss("", lambda a, t: (t - a) ** 2, penalty=abs),
    "margins": rule_from_loss("", margins, outputs=3, penalty=lambda w: w**2),
    "tanh": rule_from_loss(
        "",
        lambda a, t: sum((target - sympy.tanh(each)) ** 2 for each, target in zip(a, t, strict=True)),
        output=lambda a: list(map(sympy.tanh, a)),
        outputs=2,
        targets=(-1, 1),
    ),
    "guide": GUIDE["rule"],
}

# Each is a rule, a role, its law, and the conventions.
EXERCISES = {
    "loss": ("logistic", "loss", "loss-is-the-formula", {"batch": "mean", "strength": "per-row"}),
    "gradient": ("logistic", "gradient", "gradient-is-the-slope", {"batch": "mean"}),
    "step": ("logistic", "step", "step-follows-the-gradient", {"penalised": "all"}),
    "hessian": ("logistic", "hessian", "hessian-is-the-curvature", {"bias": "column"}),
    "hessian-last": ("logistic", "hessian", "hessian-is-the-curvature", {"bias": "column-last"}),
    "newton": ("logistic", "newton_step", "newton-step-solves-for-the-gradient", {"bias": "column"}),
    "lasso": ("lasso", "gradient", "gradient-is-the-slope", {"bias": "column"}),
    "softmax": ("guide", "softmax_output", "softmax-output-is-the-formula", {"bias": "column"}),
    "layer": ("guide", "softmax_gradient", "softmax-gradient-is-the-slope", {"bias": "column"}),
    "layer-last": ("guide", "softmax_gradient", "softmax-gradient-is-the-slope", {"bias": "column-last"}),
    "layer-apart": ("guide", "softmax_gradient", "softmax-gradient-is-the-slope", {"bias": "separate"}),
    "blocks": ("guide", "softmax_hessian", "softmax-hessian-is-the-curvature", {"bias": "column-last"}),
}
HELPERS = """
import numpy as np
def ones(X): return np.c_[np.ones(len(X)), X]
def p(w, X): return 1 / (1 + np.exp(-X @ w))
def softmax(A, axis=1): return np.exp(A) / np.exp(A).sum(axis, keepdims=True)
def kept(w, bias=0): return (np.arange(w.shape[-1]) != bias % w.shape[-1]) * np.ones_like(w)
def rows(w, X): return X.T @ np.diag(p(w, X) * (1 - p(w, X))) @ X
"""
RIGHT = {
    "loss": "(np.logaddexp(0, ones(X) @ w) - t * (ones(X) @ w)).mean() + lam / (2 * len(X)) * w[1:] @ w[1:]",
    "gradient": "ones(X).T @ (p(w, ones(X)) - t) / len(X) + lam * kept(w) * w",
    "step": "w - eta * (ones(X).T @ (p(w, ones(X)) - t) + lam * w)",
    "hessian": "X.T @ np.diag(p(w, X) * (1 - p(w, X))) @ X + lam * np.diag(kept(w))",
    "hessian-last": "rows(w, X) + lam * np.diag(kept(w, -1))",
    "newton": "w - np.linalg.inv(rows(w, X) + lam * np.diag(kept(w))) @ (X.T @ (p(w, X) - t) + lam * kept(w) * w)",
    "lasso": "2 * X.T @ (X @ w - t) + lam * kept(w) * np.sign(w)",
    "softmax": "softmax(X @ w.T, 1)",
    "layer": "((softmax(X @ w.T) - t).T @ X + lam * kept(w) * w)",
    "layer-last": "((softmax(X @ w.T) - t).T @ X + lam * kept(w, -1) * w)",
    "layer-apart": "((softmax(X @ w.T + b) - t).T @ X + lam * w), (softmax(X @ w.T + b) - t).sum(0)",
    "blocks": "sum(np.kron(np.diag(q) - np.outer(q, q), np.outer(x, x)) for q, x in zip(softmax(X @ w.T), X))"
    " + lam * np.diag(kept(w, -1).ravel())",
}


@cache
def scorer(exercise):
    name, role, law, conventions = EXERCISES[exercise]
    rule = RULES[name].extended()
    rule.laws[law] = replace(rule.laws[law], count=20)
    return Scorer(draw_laws(rule, {role: RoleSettings({law: 1})}, conventions, "test"))


def marked(exercise, body):
    (role,) = scorer(exercise).deck.roles.values()
    namespace = {}
    exec(f"{HELPERS}\ndef {role.code}: return {body}", namespace)
    return scorer(exercise).mark("", LiveAnswers(namespace))


@pytest.mark.parametrize("exercise", EXERCISES)
def test_a_right_answer_loses_nothing(exercise):
    assert lost(marked(exercise, RIGHT[exercise])) == set()


@pytest.mark.parametrize(
    ("exercise", "right", "wrong", "mistake"),
    [
        ("loss", "lam /", "0 /", "penalty-left-out"),
        ("loss", "w[1:] @ w[1:]", "w @ w", "bias-penalised"),
        ("loss", "2 * len(X)", "len(X)", "penalty-factor-of-two"),
        ("loss", "2 * len(X)", "2", "penalty-and-rows"),
        ("loss", ".mean()", ".sum()", "sum-or-mean"),
        ("gradient", " + lam * kept(w) * w", "", "penalty-left-out"),
        ("gradient", "kept(w)", "1", "bias-penalised"),
        ("gradient", "kept(w)", "2 * kept(w)", "penalty-factor-of-two"),
        ("gradient", "+ lam", "- lam", "penalty-wrong-sign"),
        ("gradient", "lam * ", "", "strength-left-out"),
        ("gradient", "lam", "lam / len(X)", "penalty-and-rows"),
        ("step", "lam * w", "lam * kept(w) * w", "bias-not-penalised"),
        ("step", " + lam * w)", ") - lam * w", "penalty-outside-the-rate"),
        ("step", "eta", "2 * eta", "factor-of-two"),
        ("lasso", "2 * ", "", "factor-of-two"),
        ("hessian", "np.diag(p(w, X) * (1 - p(w, X))) @ ", "", "hessian-rows-unweighted"),
        ("hessian", "p(w, X) * (1 - p(w, X))", "(p(w, X) - t) ** 2", "hessian-from-first-derivative"),
        ("hessian", "(1 - p(w, X))", "(p(w, X) - 1)", "wrong-sign"),
        ("hessian", "lam * np.diag(kept(w))", "lam", "penalty-off-the-diagonal"),
        ("hessian", "np.diag(kept(w))", "np.eye(len(w))", "bias-penalised"),
        ("hessian-last", "rows(w, X)", "rows(w, X) * np.eye(len(w))", "hessian-diagonal-only"),
        ("hessian-last", "rows(w, X)", "rows(w, X) / len(X)", "sum-or-mean"),
        (
            "hessian-last",
            "X) + lam * np.diag(kept(w, -1))",
            "X)[:-1, :-1] + lam * np.eye(len(w) - 1)",
            "hessian-without-bias",
        ),
        ("newton", "np.linalg.inv", "", "hessian-not-inverted"),
        ("newton", "w - np", "w + np", "wrong-sign"),
        ("softmax", ", 1)", ", 0)", "activation-across-rows"),
        ("layer", "* w)", "* w).T", "gradient-transposed"),
        ("layer", "@ X +", "@ X / t.shape[1] +", "mean-over-outputs"),
        ("layer-last", "* w)", "* w).T", "gradient-transposed"),
        ("layer-apart", "* w)", "* w).T", "gradient-transposed"),
        ("blocks", "np.outer(q, q)", "np.diag(q * q)", "hessian-outputs-apart"),
    ],
)
def test_a_wrong_answer_is_named(exercise, right, wrong, mistake):
    assert RIGHT[exercise].count(right) == 1
    assert named(marked(exercise, RIGHT[exercise].replace(right, wrong))) == {mistake}


@pytest.mark.parametrize("name", ["logistic", "lasso", "margins", "tanh"])
def test_each_law_accepts_right_answers_and_rejects_a_mistake(name):
    rule = RULES[name]
    conventions = {key: choices[-1] for key, choices in rule.conventions.items()}
    for law in rule.laws.values():
        _, cases = replace(law, count=6).draw(conventions, 0)
        for model in rule.variants.values():
            assert [str(v.miss) for v in judge_cases(cases, model(conventions).run) if v.miss] == [], law.id
        assert mistake_traces(rule, cases[:6], conventions), law.id


@pytest.mark.parametrize("name", ["logistic", "lasso", "margins", "tanh"])
def test_the_derivatives_agree_with_differences_of_the_loss(name):
    rule = RULES[name]
    model = rule.model(rule.defaults)
    for case in replace(rule.laws["hessian-is-the-curvature"], count=8).draw(rule.defaults, 0)[1]:
        w, *rest = case.calls[0].args
        nudges = 1e-6 * np.eye(w.size).reshape(-1, *w.shape)
        for whole, due in ((model.loss, model.gradient(w, *rest)), (model.gradient, case.data["due"])):
            slopes = [(whole(w + nudge, *rest) - whole(w - nudge, *rest)) / 2e-6 for nudge in nudges]
            assert np.ravel(slopes) == pytest.approx(due.ravel(), abs=1e-6)


def test_a_step_passes_the_descent_law_only_if_the_penalised_loss_falls():
    rule = rule_from_loss("", logistic, penalty=lambda w: w**2, strengths=[20])
    model, passed = rule.model(rule.defaults), []
    for case in replace(rule.laws["step-goes-downhill"], count=10).draw(rule.defaults, 0)[1]:
        w, X, t, eta, lam = case.calls[0].args
        for factor in (-1, 1, 3, 6):
            new = model.step(w, X, t, eta * factor, lam)
            if not judge_cases([case], lambda calls, new=new: [new])[0].miss:
                passed.append(factor)
                assert model.loss(new, X, t, lam) < model.loss(w, X, t, lam)
    assert passed.count(1) == 10


def test_a_hessian_is_shown_in_the_order_of_the_students_weights():
    binding = Binding(scorer("hessian-last").deck.roles, "last")
    asked = call("hessian", np.zeros(2), np.ones((1, 1)), np.ones(1), 0.5)
    assert binding.shown(asked, np.array([[1.0, 2.0], [2.0, 3.0]])).tolist() == [[3, 2], [2, 1]]


def test_only_a_fixed_strength_may_be_left_out_of_a_call():
    roles = {"loss": RoleSettings({"loss-is-the-formula": 1}, "loss(w, X, t)")}
    fixed = rule_from_loss("", logistic, penalty=abs, strengths=[0.1])
    assert draw_laws(fixed, roles, {}, "test").checks
    with pytest.raises(Unbound, match="does not use `lam`"):
        draw_laws(RULES["lasso"], roles, {}, "test")


def test_each_loss_of_the_guide_follows_its_own_conventions(tmp_path):
    (tmp_path / "assignment.toml").write_text(blocks("authors/authoring.md", "toml")[2], encoding="utf-8")
    settings, rule = read_settings(tmp_path / "assignment.toml"), RULES["guide"].extended()
    rule.laws = {name: replace(law, count=8) for name, law in rule.laws.items()}
    answers = {}
    exec(
        HELPERS
        + """
def ridge_gradient(w, X, t, lam): return (ones(X).T @ (ones(X) @ w - t) + lam * kept(w) * w) / len(X)
def ridge_hessian(w, X, t, lam): return (ones(X).T @ ones(X) + lam * np.diag(kept(w))) / len(X)
def probabilities(w, X): return softmax(ones(X) @ w.T)
def softmax_gradient(w, X, t, lam): return (probabilities(w, X) - t).T @ ones(X) / len(X) + lam * kept(w) * w
""",
        answers,
    )
    deck = draw_laws(rule, settings.roles, settings.conventions, "test")
    assert Scorer(deck).mark("", LiveAnswers(answers)).score == 100


@pytest.mark.parametrize(
    ("loss", "options", "problem"),
    [
        (logistic, {"penalty": lambda w: 3}, "penalty must depend on the weight"),
        (logistic, {"penalty": abs, "strengths": [0]}, "above zero"),
        (logistic, {"outputs": (1, 2)}, "each at least 2"),
        (lambda a, t: a, {"outputs": 2}, "loss must be one expression"),
        (margins, {"outputs": 2, "output": sum}, "an expression for each output"),
        ({"one": logistic}, {"penalty": {"two": abs}}, "'two', which is not the name of a loss"),
        ({"log loss": logistic}, {}, "can begin a function's name"),
    ],
)
def test_a_bad_option_is_refused_by_name(loss, options, problem):
    with pytest.raises(ValueError, match=problem):
        rule_from_loss("", loss, **options)
