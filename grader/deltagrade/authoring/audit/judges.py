"""Judges that are solutions, however they are written: each of their functions is tried as an answer."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from deltagrade.authoring.audit.alarms import Alarm
from deltagrade.authoring.audit.role_players import find_players
from deltagrade.core.deck import Deck
from deltagrade.sandbox.fork_server import ForkServer


def judges_that_solve(public: Deck, fork_server: ForkServer) -> Iterator[Alarm]:
    """An alarm for each function in the self-check that passes a law which needs real work."""
    checks = [check for check in public.checks if check.alone and check.case_sets]
    deck = replace(
        public,
        checks=checks,
        roles={name: role for name, role in public.roles.items() if name in {c.role for c in checks}},
    )
    tried: set[str] = set()
    for judge, source in public.judges.items():
        steps = [_without_annotations(step) for step in ast.parse(source).body]
        helpers = {
            step.name: step
            for step in steps
            if isinstance(step, ast.FunctionDef)
            and step.name != judge.rpartition(".")[2]
            and ast.unparse(step) not in tried
        }
        tried.update(map(ast.unparse, helpers.values()))
        if not helpers or judge.startswith("exercises."):  # Those only compare.
            continue
        signatures = {name: step.args for name, step in helpers.items()}
        _, calls = find_players("\n".join(map(ast.unparse, steps)), signatures, deck, fork_server)
        for role, call in calls.items():
            fact = f"The judge {judge} travels in the self-check, and its `{call}` is a solution for {role}."
            evidence = ast.unparse(helpers[call.partition("(")[0]])
            yield Alarm("judge", evidence, f"{fact} Work the values out in the law, and pass them as data.")


def _without_annotations(step: ast.stmt) -> ast.stmt:
    """They may name types that only the specification has."""
    for node in ast.walk(step):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef):
            node.returns = None
    return step
