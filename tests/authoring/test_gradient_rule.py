from dataclasses import replace

import numpy as np
import pytest
import sympy

import deltagrade_spec
from deltagrade_spec import call, rule_from_loss
from deltagrade_spec.judging.verdicts import judge_cases
from deltagrade_spec.traces import mistake_traces


def sigmoid(a):
    return 1 / (1 + sympy.exp(-a))


RULES = {
    "logistic": rule_from_loss("", lambda a, t: sympy.log(1 + sympy.exp(a)) - t * a, output=sigmoid),
    "tanh": rule_from_loss("", lambda a, t: (t - sympy.tanh(a)) ** 2 / 2, output=sympy.tanh, targets=(-1, 1)),
    "hinge": rule_from_loss("", lambda a, t: sympy.Max(0, 1 - t * a), targets=(-1, 1)),
    "absolute": rule_from_loss("", lambda a, t: abs(t - a), targets=(0, 1.5, -2)),
    "poisson": rule_from_loss("", lambda a, t: sympy.exp(a) - t * a, output=sympy.exp, targets=range(5)),
}
OTHERS = {"batch": "mean", "update": "online", "start": "zero"}


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize("others", [False, True])
def test_each_law_accepts_right_answers_and_rejects_a_mistake(name, others):
    rule = RULES[name]
    conventions = OTHERS if others else rule.defaults
    for law in rule.laws.values():
        if law.role in ("hessian", "newton_step") and name in ("hinge", "absolute"):
            continue  # These are straight between their corners.
        _, cases = replace(law, count=8).draw(conventions, 0)
        for model in (rule.model, *rule.variants.values()):
            assert [str(v.miss) for v in judge_cases(cases, model(conventions).run) if v.miss] == []
        assert mistake_traces(rule, cases[:8], conventions), law.id


def test_the_logistic_step_is_the_one_worked_by_hand():
    asked = call("step", np.zeros(2), np.array([[2.0], [4.0]]), np.array([1.0, 0.0]), 0.1)
    assert RULES["logistic"].model(OTHERS).run([asked])[0] == pytest.approx([0, -0.05])


def test_the_chain_rule_mistakes_depend_on_the_loss():
    def shown(rule):
        _, cases = replace(rule.laws["gradient-is-the-slope"], count=8).draw(rule.defaults, 0)
        return {form for form in mistake_traces(rule, cases, rule.defaults) if "slope" in form}

    assert shown(RULES["logistic"]) == {"activation-slope-extra#0"}
    assert shown(RULES["tanh"]) == {"activation-slope-missing#0"}


def test_a_step_passes_the_descent_law_only_if_the_loss_falls():
    rule = RULES["tanh"]
    model, passed = rule.model(rule.defaults), []
    for case in replace(rule.laws["step-goes-downhill"], count=15).draw(rule.defaults, 0)[1]:
        w, X, t, eta = case.calls[0].args
        for factor in (-1, 0, 0.5, 1.5, 4, 50):
            new = model.step(w, X, t, eta * factor)
            if not judge_cases([case], lambda calls, new=new: [new])[0].miss:
                passed.append(factor)
                assert model.loss(new, X, t) < model.loss(w, X, t)
    assert passed.count(0.5) == passed.count(1.5) == 15


def test_a_loss_with_a_symbol_of_its_own_is_refused():
    with pytest.raises(ValueError, match="no symbol of its own"):
        rule_from_loss("", lambda a, t: sympy.Symbol("k") * a)


def test_every_public_name_loads():
    assert all(getattr(deltagrade_spec, name) for name in deltagrade_spec.__all__)
