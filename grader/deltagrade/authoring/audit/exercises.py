"""The audit of laws from a solution: which of its mutants they catch, and whether both decks agree."""

import msgspec

from deltagrade.assignment.drawing import PUBLIC_SEED
from deltagrade.assignment.exercises.checks import Drawn, count_caught
from deltagrade.assignment.exercises.drawing import draw_exercises
from deltagrade.assignment.loading import Assignment
from deltagrade.assignment.master import Master
from deltagrade.assignment.mutants import Mutant
from deltagrade.assignment.program import Part, Program
from deltagrade.authoring.audit.report import Assurance, Audit, Survivor
from deltagrade.sandbox.fork_server import ForkServer

MORE = 4
"""A survivor is tried on so many times the cases, freshly drawn."""


def audit_exercises(assignment: Assignment, fork_server: ForkServer, audit: Audit) -> None:
    """Adds the mutants of each exercise to the audit."""
    settings, paths = assignment.settings, assignment.files.for_the_master
    program, files = Program(Master(assignment.master), paths), {n: p.read_bytes() for n, p in paths.items()}

    def caught(seed: str, scale: int = 1) -> dict[tuple[Part, Mutant], bool]:
        exercises = {
            n: msgspec.structs.replace(e, cases=e.cases * scale) for n, e in settings.exercises.items()
        }
        return _caught(
            draw_exercises(exercises, program, files, fork_server, settings.limits, seed, count_caught)
        )

    hidden, public = caught(str(settings.seed)), caught(PUBLIC_SEED)
    audit.mutants += len(hidden)
    fresh = caught(f"audit {settings.seed}", MORE) if not all(hidden.values()) else {}
    for (part, mutant), is_caught in hidden.items():
        if is_caught:
            continue
        if fresh.get((part, mutant)) or public.get((part, mutant)):
            evidence = "It differs only on cases that the deck lacks. Raise the exercise's `cases`."
            audit.survivors.append(Survivor(part.names[0], part.cell, mutant.diff, "weakness", evidence))
        else:
            evidence = "It gives the solution's results on every fair case that was drawn from its `inputs`."
            audit.survivors.append(Survivor(part.names[0], part.cell, mutant.diff, "equivalent", evidence))
    missed = [
        f"Only the hidden deck catches this mutant of `{part.names[0]}`. Raise its `cases`.\n{mutant.diff}"
        for (part, mutant), is_caught in hidden.items()
        if is_caught and not public.get((part, mutant), True)
    ]
    audit.assurances.append(Assurance("The self-check catches each exercise's mutants too.", missed))


def _caught(drawn: list[Drawn]) -> dict[tuple[Part, Mutant], bool]:
    """A mutant loses marks if any exercise of its function catches it."""
    caught: dict[tuple[Part, Mutant], bool] = {}
    for each in drawn:
        for key, is_caught in each.caught.items():
            caught[key] = caught.get(key, False) or is_caught
    return caught
