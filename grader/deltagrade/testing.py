"""The laws as pytest tests of any Python implementation, with live Hypothesis and shrinking."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from deltagrade.assignment.all_laws import draw_all
from deltagrade.assignment.loading import load_assignment
from deltagrade.assignment.resolving import load_rule, resolve_conventions, resolve_roles
from deltagrade.assignment.settings import AssignmentSettings, RoleSettings
from deltagrade.core.deck import Deck
from deltagrade.core.marking.binding import Binding
from deltagrade.core.marking.explaining import Raised
from deltagrade.core.marking.scorer import Scorer
from deltagrade.core.self_check.live import LiveAnswers
from deltagrade.errors import InputError, suggestion
from deltagrade_spec.judging import Call, Miss
from deltagrade_spec.laws import Law
from deltagrade_spec.rules import Rule

__all__ = ["assignment_tests", "law_tests"]

Conventions = Mapping[str, str | list[str]]
Test = Callable[[str], None]

# Enough of a deck to see which laws the calls can run, and which open conventions are followed.
_SAMPLE = 0.25


def law_tests(
    rule: str | Path | Rule,
    implementation: object,
    *,
    calls: Mapping[str, str] | None = None,
    conventions: Conventions | None = None,
    laws: list[str] | None = None,
    cases: int | None = None,
    seed: int | None = None,
) -> Test:
    """One test for each law. Give the result a name that pytest collects, such as `test_laws`.

    `rule` is a shipped rule's name, a laws.py or a Rule. `implementation` is a module, a dict or any object
    that holds the functions or classes. `calls` and `conventions` are as in assignment.toml; without `calls`,
    each function that is named as a role is tested. `seed` makes the draws repeatable.
    """
    if not isinstance(rule, Rule):
        rule = load_rule(Path(rule).name, Path(rule).resolve().parent)
    namespace = _namespace(implementation)
    named = [role for role in rule.model.roles() if role in namespace]
    roles = {name: RoleSettings(call=call) for name, call in (calls or dict.fromkeys(named)).items()}
    if not roles:
        raise InputError(
            f"Nothing is named as a role of {rule.name}: {', '.join(rule.model.roles())}. Give `calls`."
        )
    settings = AssignmentSettings(roles=roles, conventions=dict(conventions or {}))
    return _Suite(rule, namespace, settings, laws).as_test(cases, seed)


def assignment_tests(
    assignment: str | Path, implementation: object, *, cases: int | None = None, seed: int | None = None
) -> Test:
    """The same, with the laws, calls, conventions and forbidden names of an assignment."""
    loaded = load_assignment(assignment)
    settings = loaded.settings
    if not settings.rule:
        raise InputError(f"{loaded.name} has no `rule`, so it has no laws to test. Use `deltagrade check`.")
    laws = [law for role in settings.roles.values() for law in role.laws]
    rule, namespace = load_rule(settings.rule, loaded.folder), _namespace(implementation)
    return _Suite(rule, namespace, settings, laws).as_test(cases, seed)


def _namespace(implementation: object) -> dict[str, Any]:
    if isinstance(implementation, Mapping):
        return dict(implementation)
    if getattr(implementation, "__spec__", None):
        return vars(implementation)  # The module's own globals, so that a fault can be traced to its line.
    return {name: getattr(implementation, name, None) for name in dir(implementation) if name[:2] != "__"}


class _Suite:
    def __init__(
        self, rule: Rule, namespace: dict[str, Any], settings: AssignmentSettings, laws: list[str] | None
    ) -> None:
        self._rule, self._settings, self._conventions = rule, settings.roles, settings.conventions
        self._roles = resolve_roles(
            rule, settings.roles, resolve_conventions(rule, settings.conventions)["bias"][0]
        )
        self._answers, self._namespace = LiveAnswers(namespace, settings.forbidden), namespace
        available = [law.id for law in rule.laws.values() if law.role in self._roles]
        for law in laws or ():
            if law not in available:
                raise InputError(f"{law!r} is not a law of these roles. {suggestion(law, available)}")
        self._laws, self._chosen = {law: rule.laws[law] for law in laws or available}, bool(laws)

    def as_test(self, cases: int | None, seed: int | None) -> Test:
        @pytest.mark.parametrize("law", list(self._laws))
        def test_law(law: str) -> None:
            if reason := self._sample[1].get(law):
                if not self._chosen:
                    pytest.skip(reason)
                pytest.fail(reason, pytrace=False)
            if problem := self._problem(self._laws[law], cases, seed):
                pytest.fail(problem, pytrace=False)

        return test_law

    @cached_property
    def _sample(self) -> tuple[Deck, dict[str, str]]:
        return draw_all(self._rule, self._laws.values(), self._settings, self._conventions, "sample", _SAMPLE)

    @cached_property
    def _choices(self) -> dict[str, str]:
        """Where conventions are open, the one set of them under which most is right."""
        deck = self._sample[0]
        is_open = any(len(choices) > 1 for choices in deck.conventions.values())
        chosen = Scorer(deck).mark("", self._answers).conventions if is_open else {}
        return {name: choices[0] for name, choices in deck.conventions.items()} | chosen

    def _problem(self, law: Law, cases: int | None, seed: int | None) -> str | None:
        for name in self._roles[law.role].names:
            if not callable(self._namespace.get(name)):
                return f"The implementation has no function or class named `{name}`."
        binding = Binding(self._roles, self._choices["bias"])
        asked: list[list[Call]] = []

        def run(calls: list[Call]) -> list[Any]:
            asked.append(calls)
            replies = self._answers.run([binding.invocation(call) for call in calls])
            pairs = zip(calls, replies, strict=True)
            return [
                Raised(fault, call) if fault else binding.reply(call, value) for call, (value, fault) in pairs
            ]

        try:
            # Drawn cases come first, since only they can shrink.
            for part in (replace(law, examples=()), replace(law, strategy=None)):
                part.verify(run, conventions=self._choices, cases=cases or law.count, random_seed=seed)
        except Miss as miss:
            assert miss.call
            shown = next(calls for calls in reversed(asked) if miss.call in calls)
            together = shown if miss.call is shown[0] and not isinstance(miss, Raised) else [miss.call]
            source = "\n".join(map(binding.source, together)).replace("\n", "\n    ")
            return f"{law.claim}\n\n    {source}\n\n{binding.problem(miss.call, miss)}."
        return None
