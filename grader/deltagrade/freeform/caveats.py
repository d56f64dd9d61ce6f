"""Why a step that fails a law may yet belong to a right notebook. Each reason continues "The step …"."""

import numpy as np

from deltagrade.core.results import CheckResult, Example
from deltagrade.freeform.fits import Fit
from deltagrade.freeform.protocol import StepFacts
from deltagrade.freeform.rules import RuleTraits

_DEBATABLE = {
    "rounded-weights": "rounds the weights",
    "step-too-small": "may stop short of reversing a unit",
    "overshoots": "may overshoot the target",
}
# A miss below this may come from rounding to two places.
SLIGHT = 0.011


def completeness_caveat(facts: StepFacts) -> str:
    """Why a step, whatever it does, may not be all that the notebook does."""
    if facts.unexplained:
        names = ", ".join(f"`{name}`" for name in facts.unexplained[:3])
        return f"also depends on {names}, whose part is not clear"
    return "" if facts.steady else "changes from one round of its loop to the next"


def binding_caveat(facts: StepFacts, rule: RuleTraits, failure: CheckResult | None = None) -> str:
    """Why the step that was called may not be the one that the notebook takes."""
    passes = facts.passes
    if not facts.faithful or (failure and failure.status != "failed"):
        return "could not be run apart from the rest of the notebook"
    if caveat := completeness_caveat(facts):
        return caveat
    if failure and passes.holds_pass and (rule.layered or not (facts.rate and passes.rows)):
        return "could not be told apart from the loop that repeats it"
    if facts.recoded:
        return "transforms each row before it learns from it"
    # From the inside, a loop over the misclassified rows looks just like Hebb's rule.
    every_row = passes.rows > 0 and passes.rows in (passes.steps_in_pass, passes.rows_in_step)
    if rule.feedback and not (facts.feedback or passes.regular or every_row):
        return "ignores the weights, but the choice of its rows may not"
    return ""


def accepted_variation(facts: StepFacts, fit: Fit, rule: RuleTraits) -> str:
    """How a step that fails a law differs from the rule, if some courses teach it that way."""
    failure = fit.failure
    assert failure
    if facts.unit_length:
        return "rescales the weights to length 1"
    if failure.mistake in _DEBATABLE:
        return _DEBATABLE[failure.mistake]
    if rule.layered:
        return _of_layer(facts, fit)
    if facts.constants:
        return f"has a setting, `{facts.constants[0]}`, that is an offset, or a rate for the bias"
    if rule.gradient and _rescales(fit, facts.width):
        return "is the delta rule on rows, targets or outputs that it rescales"
    if failure.mistake == "bias-not-updated" and facts.bias == "fixed" and facts.bias_sign < 0:
        return f"has a fixed threshold, `{facts.bias_name}`, in place of a bias"
    if failure.example and failure.mistake in (None, "only-bias-wrong"):
        return _of_one_unit(failure.example, fit, rule, bias_only=bool(failure.mistake))
    return ""


def _of_layer(facts: StepFacts, fit: Fit) -> str:
    failed = [check.id for check in fit.checks if check.status != "passed"]
    if facts.units > 2 and facts.feedback and (not fit.gate_is_known or fit.gate == "majority"):
        return "chooses its units as if under another gate"
    if failed == ["mri-chooses-among-wrong-voters"]:
        return "is right wherever one reversal, of the least confident unit, is enough, and differs elsewhere"
    return ""


def _rescales(fit: Fit, width: int) -> bool:
    """Whether it moves along the row by a·target − b·net + c, for some positive a and b."""
    terms, errors = [], []
    for case, numbers in enumerate(np.random.RandomState(0).uniform(-2, 2, (8, 2, min(width, 2) + 1))):
        w, row, t = numbers[0], np.array([1.0, *numbers[1, 1:]]), (-1.0) ** case
        moved = fit.step(w=w, x=row[1:], t=t, eta=0.5)
        if np.shape(moved) != w.shape or not np.allclose(moved - w, (moved[0] - w[0]) * row):
            return False
        terms.append([t, -w @ row, 1.0])
        errors.append(moved[0] - w[0])
    factors = np.linalg.lstsq(np.array(terms), np.array(errors), rcond=None)[0]
    return bool(factors[:2].min() > 1e-9 and np.allclose(np.array(terms) @ factors, errors))


def _of_one_unit(example: Example, fit: Fit, rule: RuleTraits, *, bias_only: bool) -> str:
    w, x, t = (np.array(example.arguments[name]) for name in "wxt")
    got, due = (np.array(weights, dtype=float) - w for weights in (example.got, example.due))
    if np.abs(got - due).max() < SLIGHT and np.abs(due).max() > 5 * SLIGHT:
        return "is right only to a few decimal places"
    if bias_only:
        return "gives the bias a rate of its own" if not rule.gradient and got[0] * due[0] > 0 else ""
    if rule.gradient and not got.any() and abs(t - w[0] - w[1:] @ x) <= 0.5:
        return "leaves small errors alone"
    idle = [fit.step(w=np.array([0.0, 1.0]), x=np.zeros(1), t=side, eta=0.5) for side in (1.0, -1.0)]
    if np.shape(idle[0]) == np.shape(idle[1]) == (2,) and -1 < idle[0][1] == idle[1][1] < 1 and idle[0][1]:
        return "lets the weights decay"
    return ""
