"""Naming the misunderstanding from behaviour alone. A wrong name is worse than none."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from deltagrade.core.deck import CaseSet, Deck, Role
from deltagrade.core.marking.binding import WEIGHT_KINDS
from deltagrade_spec.judging import KNOCK_ON, Array, close, show
from deltagrade_spec.judging.verdicts import Verdict, same_trace, witnesses

RoleRuns = Sequence[tuple[CaseSet, list[Verdict]]]
"""Each of a role's checks: its cases, and how they went."""

Diagnosis = tuple[str, str]
"""A name and an explanation."""


def diagnose(deck: Deck, role: Role, runs: RoleRuns) -> Diagnosis | None:
    """The one known mistake or general pattern that explains a role's failures, if there is one."""
    verdicts = [verdict for _, some in runs for verdict in some]
    names = _by_traces(runs) or _by_symptom(deck, verdicts)
    if len(names) == 1:
        (name,) = names
        return name, deck.mistakes[name].explanation
    return _rounded(role, verdicts) or _by_proportion(role, verdicts) or _two_inputs_only(role, verdicts)


def _by_traces(runs: RoleRuns) -> set[str]:
    """The known mistakes that pass and fail where the student does, with the same values."""
    seen = [
        (case_set, [verdicts[place].trace() for place in witnesses(len(verdicts))])
        for case_set, verdicts in runs
    ]
    if not any(trace not in (None, "") for _, traces in seen for trace in traces):
        return set()  # Two functions that merely crash have nothing in common.
    return {
        form.partition("#")[0]
        for form in {form for case_set, _ in runs for form in case_set.traces}
        if all(
            all(map(same_trace, case_set.traces.get(form, [None] * len(traces)), traces))
            for case_set, traces in seen
        )
    }


def _by_symptom(deck: Deck, verdicts: list[Verdict]) -> set[str]:
    symptoms = {verdict.miss.symptom for verdict in verdicts if verdict.miss} - {KNOCK_ON}
    return {name for name, known in deck.mistakes.items() if known.symptom and symptoms == {known.symptom}}


def _is_real(value: Any) -> bool:
    return isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype.kind == "f")


def _argument(role: Role, verdict: Verdict, kinds: Sequence[str]) -> Any:
    pairs = zip(role.parameters.values(), verdict.case.calls[0].args, strict=False)
    return next((value for kind, value in pairs if kind in kinds), None)


def _rounded(role: Role, verdicts: list[Verdict]) -> Diagnosis | None:
    """Traces miss this one, because which way a half rounds depends on the order of the arithmetic."""
    misses = [verdict.miss for verdict in verdicts if verdict.miss]
    if len(misses) < 5 or not all(_is_real(miss.got) and not miss.symptom for miss in misses):
        return None
    got, due = (np.concatenate([np.ravel(getattr(miss, side)) for miss in misses]) for side in ("got", "due"))
    for places in range(1, 5):
        if close(got.round(places), got, 1e-12) and close(got, due, 0.5001 * 10**-places):
            return "rounded-weights" if role.result[0] in WEIGHT_KINDS else "rounded-result", (
                f"You round to {places} decimal places, and small differences that matter are lost. Round "
                "only for printing."
            )
    return None


def _by_proportion(role: Role, verdicts: list[Verdict]) -> Diagnosis | None:
    """Patterns in how results, or for weights their changes, stand to what was due."""
    weights = role.result[0] in WEIGHT_KINDS
    pairs: list[tuple[Any, Array]] = []
    for verdict in verdicts:
        due: Any = verdict.case.data.get("due")
        if not _is_real(due) or "tolerance" in verdict.case.data:
            continue
        if verdict.miss and (verdict.miss.got is None or verdict.miss.symptom):
            return None
        start = _argument(role, verdict, WEIGHT_KINDS) if weights else None
        base = start if start is not None and np.shape(start) == np.shape(due) else 0.0
        pairs.append(((verdict.miss.got if verdict.miss else due) - base, np.asarray(due - base)))
    wrong = [(got, due) for got, due in pairs if not close(got, due)]
    if len(wrong) < 5:
        return None
    subject = "change to the weights" if weights else "result"
    got, due = max(wrong, key=lambda pair: float(np.sum(pair[1] ** 2)))
    factor = float(np.sum(got * due) / np.sum(due**2)) if due.any() else 1.0
    if all(close(got, factor * due) for got, due in pairs):
        if abs(factor) < 1e-6:
            unchanged = "Your weights come back as they went in. Are the new ones the ones that you return?"
            return ("no-change", unchanged) if weights else None
        if close(factor, -1.0):
            return "flipped-sign", f"Your {subject} always has the right size but the opposite sign."
        return "constant-factor", (
            f"Your {subject} is always {show(factor)} times what it should be. Look for a constant that is "
            "missing or extra."
        )
    if weights and all(got.ndim and close(got[..., 1:], due[..., 1:]) for got, due in wrong):
        return "only-bias-wrong", "Every weight is right except the bias, whose input is always 1."
    return None


def _two_inputs_only(role: Role, verdicts: list[Verdict]) -> Diagnosis | None:
    passes: dict[int, list[bool]] = {}
    for verdict in verdicts:
        rows = _argument(role, verdict, ["inputs"])
        if isinstance(rows, np.ndarray) and rows.ndim:
            passes.setdefault(rows.shape[-1], []).append(verdict.miss is None)
    two, more = passes.get(2, []), [passed for n, some in passes.items() if n > 2 for passed in some]
    if not (len(two) >= 3 and all(two) and more and not all(passes.get(3, [False]))):
        return None
    if (sum(more) / len(more)) ** len(two) > 0.01:
        return None  # Passing on every case with two inputs could be luck.
    return "two-inputs-only", (
        "Your code is right for two inputs only. Let the length of the weights or of the row decide how "
        "many there are."
    )
