"""A deck of as many of a rule's laws as a set of calls can run, whether or not an assignment lists them."""

import math
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from hypothesis.configuration import set_hypothesis_home_dir

from deltagrade.assignment.drawing import draw_laws
from deltagrade.assignment.resolving import Unbound
from deltagrade.assignment.settings import RoleSettings
from deltagrade.core.deck import Deck
from deltagrade_spec.laws import Law
from deltagrade_spec.rules import Rule


def draw_all(
    rule: Rule,
    laws: Iterable[Law],
    roles: Mapping[str, RoleSettings],
    conventions: Mapping[str, str | list[str]],
    seed: str,
    scale: float = 1,
    *,
    traces: bool = False,
) -> tuple[Deck, dict[str, str]]:
    """The deck, with `scale` times the usual cases, and the reason for each law that it lacks."""
    bare = {name: RoleSettings(call=role.call) for name, role in roles.items()}
    deck, unbound = draw_laws(rule, bare, conventions, seed), {}
    for law in laws:
        sized = replace(law, count=max(math.ceil(law.count * scale), min(law.count, 10)))
        only = replace(rule, laws=rule.laws | {law.id: sized}, mistakes=rule.mistakes if traces else {})
        role = RoleSettings({law.id: 1}, bare[law.role].call)
        try:
            drawn = draw_laws(only, bare | {law.role: role}, conventions, seed)
        except Unbound as reason:
            unbound[law.id] = reason.problem
        else:
            deck.checks += drawn.checks
            deck.judges |= drawn.judges
    return deck, unbound


@contextmanager
def temporary_hypothesis_home() -> Iterator[None]:
    """Keeps Hypothesis's folder out of the one in which the command was run."""
    with tempfile.TemporaryDirectory() as scratch:
        set_hypothesis_home_dir(scratch)
        try:
            yield
        finally:
            set_hypothesis_home_dir(None)
