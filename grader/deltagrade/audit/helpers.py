"""Proving that the solution's helpers work where follow-through marks need them."""

from deltagrade.audit.report import Assurance
from deltagrade.audit.trials import Runner
from deltagrade.marking.deck import Deck
from deltagrade.marking.marker import Marker
from deltagrade.sandbox.nursery import Nursery


def helpers_can_stand_in(deck: Deck, program: str, nursery: Nursery) -> Assurance:
    """`program` is the solution. Each helper runs apart from it, as it does beside a student's notebook."""
    marker, problems = Marker(deck), []
    for helper in deck.helpers:
        answers = Runner(deck).load(nursery, program).with_helpers([helper])
        users = [role.names[0] for role in deck.roles.values() if helper in role.upstream]
        checks = marker.mark("solution", answers, only=[helper, *users]).checks
        if failed := next((check for check in checks if check.status != "passed"), None):
            problems.append(
                f"With `{helper}` taken out of the master, `{failed.function}` fails: {failed.message}\n"
                f"Set what `{helper}` needs with plain statements, or set follow_through = false."
            )
    return Assurance("The solution passes with each of its helpers substituted.", problems)
