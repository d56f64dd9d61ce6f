"""How each known mistake behaves on a law's cases. Decks carry this, and never the mistakes' code."""

from collections.abc import Mapping, Sequence
from typing import Any

from deltagrade_spec.judging import Case
from deltagrade_spec.judging.verdicts import Trace, judge_cases, witnesses
from deltagrade_spec.models import Model
from deltagrade_spec.rules import Rule


def mistake_traces(
    rule: Rule, cases: Sequence[Case], conventions: Mapping[str, str]
) -> dict[str, list[Trace]]:
    """The traces on the witnesses, under `name#form`, of every form of a mistake that fails one.

    Edge cases are no witnesses: they are slow, and rounding blurs their digests.
    """
    sample = [cases[place] for place in witnesses(sum(not case.edge for case in cases))]
    reached = _methods_reached(rule.model, sample, conventions)
    found = {}
    for mistake in rule.mistakes.values():
        for form, model in enumerate(mistake.models):
            if reached.intersection(vars(model)):
                traces = [verdict.trace() for verdict in judge_cases(sample, model(conventions).run)]
                if any(trace is not None for trace in traces):
                    found[f"{mistake.name}#{form}"] = traces
    return found


def _methods_reached(model: type[Model], cases: Sequence[Case], conventions: Mapping[str, str]) -> set[str]:
    """A mistake that replaces none of these behaves as the reference does, so it need not be run."""
    reached: set[str] = set()

    def note(self: Model, name: str) -> Any:
        reached.add(name)
        return object.__getattribute__(self, name)

    judge_cases(cases, model.but(__getattribute__=note)(conventions).run)
    return {name for name in reached if not name.startswith("__")}
