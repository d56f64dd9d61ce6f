"""Marking the rule's own models on the assignment: fair variants, idle functions and known mistakes."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from deltagrade.assignment.all_laws import draw_all
from deltagrade.assignment.loading import Assignment
from deltagrade.assignment.model_marks import ModelScorer
from deltagrade.authoring.audit.report import Assurance
from deltagrade.authoring.audit.trials import Choices
from deltagrade.core.deck import Check, Deck
from deltagrade_spec.rules import Rule


def fair_variants_pass(rule: Rule, decks: dict[str, Deck], choices: Choices) -> Assurance:
    """Checks that the rule's model and each of its fair variants get full marks on each deck."""
    problems: dict[tuple[str, str], str] = {}
    for kind, deck in decks.items():
        scorer = ModelScorer(_fixed(deck, choices))
        for name, model in {"reference": rule.model, **rule.variants}.items():
            for check in scorer.mark(model).checks:
                if check.status != "passed":
                    problem = f"The right answer {name!r} fails {check.id} on the {kind} deck"
                    problems.setdefault((name, check.function), f"{problem}: {check.message}")
    claim = f"The rule's own model and its {len(rule.variants)} fair variants get full marks."
    return Assurance(claim, list(problems.values()))


def idling_earns_nothing(rule: Rule, deck: Deck) -> Assurance:
    """Checks that returning a constant or an argument earns no points."""
    scorer, problems = ModelScorer(deck), dict[str, str]()
    for what, idle in _idlers(deck):
        for check in scorer.mark(rule.model.but(**dict.fromkeys(deck.roles, idle))).checks:
            if check.score:
                problem = f"`{check.function}` earns {check.score:g} for {check.id} by returning {what}."
                problems.setdefault(check.id, f"{problem} Mark it with a law that needs real work too.")
    return Assurance("Functions that do nothing get zero.", list(problems.values()))


def spare_laws(assignment: Assignment, rule: Rule, deck: Deck, choices: Choices) -> list[Check]:
    """The laws of the assignment's roles that its calls could run, but that earn nothing."""
    settings, listed = assignment.settings, {check.id for check in deck.checks if check.points}
    roles = [name for name, role in deck.roles.items() if role.names[0] not in settings.unmarked]
    spare = [law for law in rule.laws.values() if law.role in roles and law.id not in listed]
    return draw_all(rule, spare, settings.roles, choices, str(settings.seed), traces=True)[0].checks


def no_law_is_missed(rule: Rule, deck: Deck, spare: list[Check], choices: Choices) -> Assurance:
    """A spare law is missed if it is a function's main law, or catches a mistake that the others do not."""
    scorer, problems = ModelScorer(_fixed(deck, choices)), dict[tuple[str, str], str]()
    for check in spare:
        own = {each.id: each for each in deck.checks if each.role == check.role and each.points}
        if check.alone and not any(each.alone for each in own.values()):
            problem = f"`{check.function}` is not marked on its main work. Add the law {check.id}."
            problems.setdefault((check.role, ""), problem)
        seen = {form for each in own.values() for case_set in each.case_sets for form in case_set.traces}
        for form in check.case_sets[0].traces.keys() - seen if own else ():
            name, _, place = form.partition("#")
            results = scorer.mark(rule.mistakes[name].models[int(place)]).checks
            if all(result.status == "passed" for result in results if result.id in own):
                problem = f"The mistake {name} keeps all the marks of `{check.function}`."
                problems.setdefault((check.role, name), f"{problem} The law {check.id} catches it.")
    return Assurance("No law that is left out is needed.", sorted(problems.values()))


def _fixed(deck: Deck, choices: Choices) -> Deck:
    return replace(deck, conventions={name: [choice] for name, choice in choices.items()})


def _idlers(deck: Deck) -> Iterator[tuple[str, Callable[..., Any]]]:
    for constant in (0, 1, -1):
        yield str(constant), lambda model, *args, constant=constant: constant
    yield "zeros", lambda model, *args: np.zeros(np.shape(args[0])) if args else 0
    for place in range(min(3, max(len(role.parameters) for role in deck.roles.values()))):
        yield "one of its arguments", lambda model, *args, at=place: args[at] if at < len(args) else 0
