"""Finding the functions of a master that play a shipped rule's roles, and so can have its laws."""

import ast
import re
from dataclasses import dataclass, field, replace
from typing import Any

from deltagrade.assignment.decks import public_deck
from deltagrade.assignment.files import with_files
from deltagrade.assignment.loading import Assignment, load_assignment, shipped_folder, shipped_names
from deltagrade.assignment.program import Program
from deltagrade.authoring.audit.role_players import find_players
from deltagrade.authoring.audit.trials import ProgramLoader
from deltagrade.core.marking.scorer import Scorer
from deltagrade.sandbox.fork_server import ForkServer


@dataclass
class Played:
    """The roles of one shipped assignment that a master's functions play."""

    like: Assignment | None = None
    bias: str = "first"
    calls: dict[str, str] = field(default_factory=dict)
    """By role."""

    @property
    def functions(self) -> dict[str, str]:
        """The role of each function."""
        return {call.partition("(")[0]: role for role, call in self.calls.items()}

    def laws(self, role: str) -> dict[str, float]:
        """A role's laws, with their points in the shipped assignment."""
        assert self.like
        return dict(self.like.settings.roles[role].laws)


def nearest_shipped(program: Program) -> Assignment | None:
    """The shipped assignment that the master names, or that shares most of its functions' names."""
    text = program.visible_text.lower()

    def nearness(shipped: Assignment) -> tuple[int, int]:
        mentions = len(re.findall(rf"\b{shipped.name.replace('-', '.')}", text))
        return len(program.callables.keys() & set(shipped.functions)) + 2 * bool(mentions), mentions

    nearest = max((load_assignment(shipped_folder() / name) for name in shipped_names()), key=nearness)
    return nearest if nearness(nearest)[0] >= (2 if len(program.callables) > 1 else 1) else None


def recognise(program: Program, like: Assignment, files: dict[str, Any], fork_server: ForkServer) -> Played:
    """A function plays a role only if it passes every one of that role's laws."""
    parts = {name: part.statement for name, part in program.callables.items()}
    signatures = {name: step.args for name, step in parts.items() if isinstance(step, ast.FunctionDef)}
    source, deck = "\n".join(program.sources_for(signatures)), with_files(public_deck(like), files)
    bias, calls = find_players(source, signatures, deck, fork_server)
    roles = {
        name: replace(deck.roles[name], code=call, names=[call.partition("(")[0]], upstream=[])
        for name, call in calls.items()
    }
    checks = [
        replace(check, function=roles[check.role].names[0]) for check in deck.checks if check.role in roles
    ]
    deck = replace(
        deck, roles=roles, checks=checks, conventions=deck.conventions | {"bias": [bias]}, forbidden=[]
    )
    results = (
        Scorer(deck).mark("master", ProgramLoader(deck).load(fork_server, source)).checks if checks else []
    )
    failed = {result.function for result in results if result.status != "passed"}
    return Played(
        like, bias, {role: call for role, call in calls.items() if roles[role].names[0] not in failed}
    )
