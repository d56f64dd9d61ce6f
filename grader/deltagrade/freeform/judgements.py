"""The verdict on one loop: its step by the laws, then the way in which the rows reach that step."""

import textwrap
from dataclasses import dataclass

import numpy as np

from deltagrade.freeform.caveats import accepted_variation, binding_caveat, completeness_caveat
from deltagrade.freeform.fits import Fit, best_fit, own_rate_fit
from deltagrade.freeform.protocol import LoopSeen, StepFacts
from deltagrade.freeform.results import Conclusion
from deltagrade.freeform.rules import RULES, RuleTraits
from deltagrade.freeform.watched import WatchedNotebook
from deltagrade_spec.judging import close, show

# Mistakes under an assignment that says otherwise, which some textbooks teach.
_TEXTBOOK = {"normalised-step"}


@dataclass
class Judgement:
    """The verdict on one loop."""

    loop: LoopSeen
    verdict: Conclusion
    reason: str
    mistake: str | None = None
    counterexample: str | None = None
    other_rule: str | None = None


@dataclass(kw_only=True)
class StepJudgement(Judgement):
    """About a loop whose body could be called as a step."""

    facts: StepFacts
    fit: Fit


def judge_loop(
    notebook: WatchedNotebook, loop: LoopSeen, facts: StepFacts, rule: RuleTraits
) -> Judgement | None:
    """None if the loop's body cannot be called as a step of this rule or of another."""
    if rule.layered and facts.units == 1:
        return _another_rule(notebook, loop, facts, rule)
    fit = best_fit(notebook, loop.id, facts, rule)
    if fit is None:
        return None
    judged = StepJudgement(loop, "undecided", "", facts=facts, fit=fit)
    if not fit.failure or fit.mistake in _TEXTBOOK:
        _judge_passes(judged, rule)
    elif own := own_rate_fit(notebook, loop.id, facts, rule):
        judged.fit = own
        if facts.own_rate == 1:  # At which a rate that was left out does not show.
            judged.reason = f"The step in {loop.place} obeys the laws only while `{facts.rate}` is 1."
        else:
            _judge_passes(judged, rule)
    elif not rule.layered and (other := _another_rule(notebook, loop, facts, rule)):
        other.counterexample = _counterexample(judged)
        return other
    else:
        _judge_failure(judged, rule)
    return judged


def _another_rule(
    notebook: WatchedNotebook, loop: LoopSeen, facts: StepFacts, rule: RuleTraits
) -> Judgement | None:
    for other in sorted(RULES.values(), key=lambda other: other.gradient):
        if other is rule or other.layered or other.feedback != facts.feedback:
            continue
        found = best_fit(notebook, loop.id, facts, other)
        if found and not found.failure and not binding_caveat(facts, rule):
            reason = f"This is {other.title}, not {rule.title}: the step in {loop.place} obeys its laws."
            mistake = rule.mistaken_for.get(other.name, "single-unit")
            example = f"{loop.place} trains one unit, and {rule.title} has several under a gate."
            return StepJudgement(loop, "wrong", reason, mistake, example, other.name, facts=facts, fit=found)
    return None


def _judge_failure(judged: StepJudgement, rule: RuleTraits) -> None:
    failure, subject = judged.fit.failure, f"The step in {judged.loop.place}"
    assert failure
    if caveat := binding_caveat(judged.facts, rule, failure):
        judged.reason = f"{subject} {caveat}."
    elif rule.layered and (example := _move_off_the_row(judged)) and not failure.mistake:
        judged.verdict, judged.counterexample = "wrong", example
        judged.reason = f"{subject} moves a unit in another direction than along the input."
    elif variation := accepted_variation(judged.facts, judged.fit, rule):
        judged.reason = f"{subject} {variation}. The laws do not cover that, but some courses accept it."
    else:
        judged.verdict, judged.mistake = "wrong", failure.mistake
        judged.reason = f"{subject} breaks a law. {failure.claim} {failure.hint}".strip()
        judged.counterexample = _counterexample(judged)


def _move_off_the_row(judged: StepJudgement) -> str | None:
    """Whatever the gate, it is wrong when every unit is, and the units that then move follow the row."""
    row = np.array([1.0, 0.5, -1.5])[: judged.facts.width + 1]
    for t in (1.0, -1.0):
        W = np.outer(-t * np.linspace(1, 2, judged.facts.units), np.eye(len(row))[0])
        moved = judged.fit.step(W=W, x=row[1:], t=t, eta=0.5, gate="")
        for unit, change in enumerate(np.array(moved) - W if np.shape(moved) == W.shape else ()):
            if not close(change, change[0] * row):
                given = f"weights {show(W)} (bias first), the row {show(row[1:])} and the target {show(t)}"
                return f"Given {given}, unit {unit} changes by {show(change)}."
    return None


def _counterexample(judged: StepJudgement) -> str | None:
    failure, facts, step = judged.fit.failure, judged.facts, judged.fit.step
    if not (failure and failure.example):
        return None
    given = failure.example.arguments
    weights = given.get("w") or given["W"]
    target = step.labels[1] if given["t"] > 0 else step.labels[0]
    setting = f"weights {show(weights)} (bias first), the row {show(given['x'])}"
    setting += f", the target {show(target)} and the rate {show(given['eta'])}"
    if len(given["x"]) < facts.width:
        setting += ", with its other inputs at 0"
    if any(step.edges):
        setting += f", with net inputs counted from its thresholds, {show(step.edges)}"
    if not facts.rate or abs(step.scale - 1) > 1e-6:
        setting += ", and its own step size divided out"
    return f"{textwrap.fill(f'Given {setting},', 96)}\none round of the loop {failure.example.problem}."


def _judge_passes(judged: StepJudgement, rule: RuleTraits) -> None:
    """The step obeys the laws, so what is left to judge is how the loops around it use it."""
    facts, passes = judged.facts, judged.facts.passes
    subject, bias = f"The step in {judged.loop.place}", f"`{facts.bias_name}`"
    fixed_offset = facts.bias == "fixed" and facts.bias_sign > 0
    drops_rows = 0 < passes.steps_in_pass < passes.rows <= max(8, passes.steps_in_pass + 1)
    if caveat := completeness_caveat(facts):
        judged.reason = f"{subject} obeys the laws, but {caveat}."
    elif passes.truncated and facts.made_up and not (rule.gradient or rule.layered):
        judged.reason = (
            f"{subject} is right only for a whole-numbered rate and data, and its own are unknown."
        )
    elif slip := _slip_in_passes(judged, rule):
        judged.mistake, fault, judged.counterexample = slip
        judged.verdict, judged.reason = "wrong", f"{subject} is right, but {fault}."
    elif passes.reset:
        judged.reason = f"{subject} is right, but some rounds throw the weights away with `{passes.reset}`."
    elif facts.bias == "fixed" and facts.bias_updated_elsewhere:
        judged.reason = f"{subject} obeys the laws, but {bias} is updated apart from the weights."
    elif fixed_offset and facts.bias_is_drawn and rule.thresholded:
        fault = f"{bias} is drawn at random, added to the net input, and never learned"
        example = f"On a row that it gets wrong, the weights move and {bias} stays as it was drawn."
        judged.mistake, judged.counterexample = "bias-not-updated", example
        judged.verdict, judged.reason = "wrong", f"{subject} is right, but {fault}."
    elif fixed_offset:
        judged.reason = f"{subject} obeys the laws, but {bias} never changes."
        judged.reason += " That is right for a fixed threshold, and wrong for a bias."
    elif passes.rows_in_step == 1 and drops_rows:
        judged.reason = f"{subject} is right, but a pass takes {passes.steps_in_pass} of {passes.rows} rows."
    else:
        cases = sum(check.cases for check in judged.fit.checks)
        judged.verdict = "correct"
        judged.reason = f"{subject} obeys the laws of {rule.title} on all {cases} cases."
        if judged.fit.mistake:
            judged.reason = f"{subject} is the normalised form of the rule (α-LMS) on every case compared."


def _slip_in_passes(judged: StepJudgement, rule: RuleTraits) -> tuple[str, str, str] | None:
    """The mistake's name, what is wrong, and a counterexample."""
    passes = judged.facts.passes
    if len(passes.truncated) == 3:
        start, held, due = map(show, passes.truncated)
        return (
            "integer-weights",
            "the weights are held as whole numbers, so the fractional part of each step is cut off",
            f"On its own data, the weights go from {start} to {held}; they should go to {due}.",
        )
    if passes.never_starts and rule.thresholded and judged.fit.step.labels == judged.facts.labels[0]:
        return (
            "tie-never-teaches",
            "a net input of exactly zero never counts as a mistake, so training from zero never starts",
            "From its own start of zero, no row of either class moves the weights.",
        )
    if passes.only_last_row:
        return (
            "update-outside-row-loop",
            "it stands outside the loop over the rows",
            f"Of {passes.rows} rows, changing any but the last has no effect on a pass.",
        )
    if len(passes.mixed) == len(passes.mixed_due) and not close(passes.mixed, passes.mixed_due):
        return (
            "targets-out-of-step",
            "only while all the rows are alike: rows meet other rows' targets or errors",
            f"With rows of two kinds, the weights change by {show(passes.mixed)}. "
            f"Its own steps on each kind add up to {show(passes.mixed_due)}.",
        )
    if passes.restarts and rule.feedback:
        return (
            "reset-each-epoch",
            "each pass throws away what the one before it learned",
            "On its own data, the first pass moves the weights, and the second begins from the start again.",
        )
    if passes.returns_early and rule.feedback:
        return (
            "one-epoch-only",
            "`return` stands inside its loop, which therefore runs once",
            f"However many rounds {passes.stop} asks for, the first one returns.",
        )
    if passes.idle_epochs and rule.feedback:
        return (
            "one-epoch-only",
            "the loop over the rows stands after the loop over the epochs, instead of inside it",
            f"However many rounds `{passes.idle_epochs}` makes, each row is presented once.",
        )
    return None
