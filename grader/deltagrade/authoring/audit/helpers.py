"""Proving that the solution's helpers work where follow-through marks need them."""

from deltagrade.authoring.audit.report import Assurance
from deltagrade.authoring.audit.trials import ProgramLoader
from deltagrade.core.deck import Deck
from deltagrade.core.marking.scorer import Scorer
from deltagrade.sandbox.fork_server import ForkServer


def helpers_can_stand_in(deck: Deck, program: str, fork_server: ForkServer) -> Assurance:
    """`program` is the solution. Each helper runs apart from it, as it does beside a student's notebook."""
    scorer, problems = Scorer(deck), []
    for helper in deck.helpers:
        answers = ProgramLoader(deck).load(fork_server, program).with_helpers([helper])
        users = [role.names[0] for role in deck.roles.values() if helper in role.upstream]
        users = [name for name in users if helper in answers.uses(name)]
        checks = scorer.mark("solution", answers, only=[helper, *users]).checks
        if failed := next((check for check in checks if check.status != "passed"), None):
            problems.append(
                f"With `{helper}` taken out of the master, `{failed.function}` fails: {failed.message}\n"
                f"Set what `{helper}` needs with plain statements, or set follow_through = false."
            )
    return Assurance("The solution passes with each of its helpers substituted.", problems)
