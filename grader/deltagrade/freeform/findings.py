"""The verdict on one loop: its step by the laws, then the way in which the rows reach that step."""

import textwrap
from dataclasses import dataclass

import numpy as np

from deltagrade.freeform.doubts import accepted_variation, doubt_of_binding, loose_end
from deltagrade.freeform.protocol import LoopSeen, Wired
from deltagrade.freeform.readings import Reading, best_reading, own_reading
from deltagrade.freeform.results import Verdict
from deltagrade.freeform.watched import WatchedNotebook
from deltagrade_spec.judging import close, show

TITLES = {
    "adaline": "an Adaline",
    "perceptron": "a perceptron",
    "hebb": "Hebb's rule",
    "madaline": "a Madaline",
}
# What each rule's catalogue calls the use of another rule.
_AS_MISTAKE = {
    ("adaline", "perceptron"): "thresholded-error",
    ("adaline", "hebb"): "hebbian-step",
    ("perceptron", "adaline"): "linear-error",
    ("perceptron", "hebb"): "learns-when-right",
    ("hebb", "adaline"): "linear-error",
    ("hebb", "perceptron"): "learns-from-mistakes-only",
}
# Mistakes under an assignment that says otherwise, which some textbooks teach.
_TEXTBOOK = {"normalised-step"}


@dataclass
class Finding:
    loop: LoopSeen
    verdict: Verdict
    reason: str
    mistake: str | None = None
    counterexample: str | None = None
    other_rule: str | None = None

    @property
    def place(self) -> str:
        return place_of(self.loop)


@dataclass(kw_only=True)
class StepFinding(Finding):
    """About a loop whose body could be called as a step."""

    wired: Wired
    reading: Reading


def place_of(loop: LoopSeen) -> str:
    return f"`{loop.owner}`" if loop.owner else f"the loop at line {loop.line} of cell {loop.cell}"


def judge_loop(notebook: WatchedNotebook, loop: LoopSeen, wired: Wired, rule: str) -> Finding | None:
    layered = rule == "madaline"
    if layered and wired.units == 1:
        return _another_rule(notebook, loop, wired, rule)
    reading = best_reading(notebook, loop.id, wired, rule, layered=layered)
    if reading is None:
        return None
    finding = StepFinding(loop, "undecided", "", wired=wired, reading=reading)
    if not reading.failure or reading.mistake in _TEXTBOOK:
        _judge_passes(finding, rule)
    elif own := own_reading(notebook, loop.id, wired, rule):
        finding.reading = own
        if wired.own_rate == 1:  # At which a rate that was left out does not show.
            finding.reason = f"The step in {finding.place} obeys the laws only while `{wired.rate}` is 1."
        else:
            _judge_passes(finding, rule)
    elif not layered and (other := _another_rule(notebook, loop, wired, rule)):
        other.counterexample = _counterexample(finding)
        return other
    else:
        _judge_failure(finding, rule)
    return finding


def _another_rule(notebook: WatchedNotebook, loop: LoopSeen, wired: Wired, rule: str) -> Finding | None:
    for other in ("perceptron", "adaline") if wired.feedback else ("hebb",):
        reading = (
            best_reading(notebook, loop.id, wired, other, layered=rule == "madaline")
            if other != rule
            else None
        )
        if reading and not reading.failure and not doubt_of_binding(wired, rule):
            reason = (
                f"This is {TITLES[other]}, not {TITLES[rule]}: the step in {place_of(loop)} obeys its laws."
            )
            mistake = _AS_MISTAKE.get((rule, other), "single-unit")
            example = f"{place_of(loop)} trains one unit, and a Madaline has several under a gate."
            return StepFinding(loop, "wrong", reason, mistake, example, other, wired=wired, reading=reading)
    return None


def _judge_failure(finding: StepFinding, rule: str) -> None:
    failure, subject = finding.reading.failure, f"The step in {finding.place}"
    assert failure
    if doubt := doubt_of_binding(finding.wired, rule, failure):
        finding.reason = f"{subject} {doubt}."
    elif rule == "madaline" and (example := _off_course(finding)) and not failure.mistake:
        finding.verdict, finding.counterexample = "wrong", example
        finding.reason = f"{subject} moves a unit in another direction than along the input."
    elif variation := accepted_variation(finding.wired, finding.reading, rule):
        finding.reason = f"{subject} {variation}. The laws do not cover that, but some courses accept it."
    else:
        finding.verdict, finding.mistake = "wrong", failure.mistake
        finding.reason = f"{subject} breaks a law. {failure.claim} {failure.hint}".strip()
        finding.counterexample = _counterexample(finding)


def _off_course(finding: StepFinding) -> str | None:
    """Whatever the gate, it is wrong when every unit is, and the units that then move follow the row."""
    row = np.array([1.0, 0.5, -1.5])[: finding.wired.width + 1]
    for t in (1.0, -1.0):
        W = np.outer(-t * np.linspace(1, 2, finding.wired.units), np.eye(len(row))[0])
        moved = finding.reading.step(W=W, x=row[1:], t=t, eta=0.5, gate="")
        for unit, change in enumerate(np.array(moved) - W if np.shape(moved) == W.shape else ()):
            if not close(change, change[0] * row):
                given = (
                    f"Given weights {show(W)} (bias first), the row {show(row[1:])} and the target {show(t)}"
                )
                return f"{given}, unit {unit} changes by {show(change)}."
    return None


def _counterexample(finding: StepFinding) -> str | None:
    failure, wired, step = finding.reading.failure, finding.wired, finding.reading.step
    if not (failure and failure.example):
        return None
    given = failure.example.arguments
    weights = given.get("w") or given["W"]
    setting = f"weights {show(weights)} (bias first), the row {show(given['x'])}"
    setting += f", the target {show(step.labels[given['t'] > 0])} and the rate {show(given['eta'])}"
    if len(given["x"]) < wired.width:
        setting += ", with its other inputs at 0"
    if any(step.edges):
        setting += f", with net inputs counted from its thresholds, {show(step.edges)}"
    if not wired.rate or abs(step.scale - 1) > 1e-6:
        setting += ", and its own step size divided out"
    return f"{textwrap.fill(f'Given {setting},', 96)}\none round of the loop {failure.example.problem}."


def _judge_passes(finding: StepFinding, rule: str) -> None:
    wired, passes = finding.wired, finding.wired.passes
    subject = f"The step in {finding.place}"

    def wrong(mistake: str | None, fault: str, example: str) -> None:
        finding.verdict, finding.mistake, finding.counterexample = "wrong", mistake, example
        finding.reason = f"{subject} is right, but {fault}."

    truncated = passes.truncated
    if doubt := loose_end(wired):
        finding.reason = f"{subject} obeys the laws, but {doubt}."
    elif truncated and wired.made_up and rule in ("perceptron", "hebb"):
        finding.reason = (
            f"{subject} is right only for a whole-numbered rate and data, and its own are unknown."
        )
    elif len(truncated) == 3:
        wrong(
            "integer-weights",
            "the weights are held as whole numbers, so the fractional part of each step is cut off",
            "On its own data, the weights go from {} to {}; they should go to {}.".format(
                *map(show, truncated)
            ),
        )
    elif passes.never_starts and rule == "perceptron" and finding.reading.step.labels == wired.labels[0]:
        wrong(
            "tie-never-teaches",
            "a net input of exactly zero never counts as a mistake, so training from zero never starts",
            "From its own start of zero, no row of either class moves the weights.",
        )
    elif passes.only_last_row:
        wrong(
            "update-outside-row-loop",
            "it stands outside the loop over the rows",
            f"Of {passes.rows} rows, changing any but the last has no effect on a pass.",
        )
    elif len(passes.mixed) == len(passes.mixed_due) and not close(passes.mixed, passes.mixed_due):
        wrong(
            "targets-out-of-step",
            "only while all the rows are alike: rows meet other rows' targets or errors",
            f"With rows of two kinds, the weights change by {show(passes.mixed)}. "
            f"Its own steps on each kind add up to {show(passes.mixed_due)}.",
        )
    elif passes.restarts and rule != "hebb":
        wrong(
            "reset-each-epoch",
            "each pass throws away what the one before it learned",
            "On its own data, the first pass moves the weights, and the second begins from the start again.",
        )
    elif passes.returns_early and rule != "hebb":
        wrong(
            "one-epoch-only",
            "`return` stands inside its loop, which therefore runs once",
            f"However many rounds {passes.stop} asks for, the first one returns.",
        )
    elif passes.idle_epochs and rule != "hebb":
        wrong(
            "one-epoch-only",
            "the loop over the rows stands after the loop over the epochs, instead of inside it",
            f"However many rounds `{passes.idle_epochs}` makes, each row is presented once.",
        )
    elif passes.reset:
        finding.reason = f"{subject} is right, but some rounds throw the weights away with `{passes.reset}`."
    elif wired.bias == "fixed" and wired.bias_updated_elsewhere:
        finding.reason = (
            f"{subject} obeys the laws, but `{wired.bias_name}` is updated apart from the weights."
        )
    elif wired.bias == "fixed" and wired.bias_sign > 0 and wired.bias_is_drawn and rule == "perceptron":
        wrong(
            "bias-not-updated",
            f"`{wired.bias_name}` is drawn at random, added to the net input, and never learned",
            f"On a row that it gets wrong, the weights move and `{wired.bias_name}` stays as it was drawn.",
        )
    elif wired.bias == "fixed" and wired.bias_sign > 0:
        finding.reason = (
            f"{subject} obeys the laws, but `{wired.bias_name}` never changes. That is right for a fixed "
            "threshold, and wrong for a bias."
        )
    elif passes.rows_in_step == 1 and 0 < passes.steps_in_pass < passes.rows <= max(
        8, passes.steps_in_pass + 1
    ):
        finding.reason = f"{subject} is right, but a pass takes {passes.steps_in_pass} of {passes.rows} rows."
    else:
        cases = sum(check.cases for check in finding.reading.checks)
        finding.verdict = "correct"
        finding.reason = f"{subject} obeys the laws of {TITLES[rule]} on all {cases} cases."
        if finding.reading.mistake:
            finding.reason = f"{subject} is the normalised form of the rule (α-LMS) on every case compared."
