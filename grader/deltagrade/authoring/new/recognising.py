"""Finding which of a master's functions play which roles."""

import ast

from deltagrade.assignment.master import Master
from deltagrade.assignment.program import Program
from deltagrade.authoring.audit.role_players import find_players
from deltagrade.core.deck import Deck
from deltagrade.sandbox.pool import own_fork_server


def recognise(master: Master, deck: Deck) -> tuple[str, dict[str, str]]:
    """The bias layout under which most roles are played, and the call of each of those roles."""
    definitions = {
        step.name: step.args
        for cell in master.cells
        for step in cell.statements
        if cell.regions and isinstance(step, ast.FunctionDef)
    }
    source = Program(master, definitions).source()
    with own_fork_server() as fork_server:
        return find_players(source, definitions, deck, fork_server)
