"""Marking the master itself on what was learned, as a student's notebook will be marked."""

import json
from collections.abc import Iterator, Mapping

from deltagrade.assignment.exercises.checks import add_to_deck
from deltagrade.assignment.exercises.drawing import note_what_to_load
from deltagrade.assignment.program import Program
from deltagrade.authoring.new.learning.plan import Plan
from deltagrade.core.deck import Deck
from deltagrade.core.marking.scorer import Scorer
from deltagrade.grading import Job
from deltagrade.grading.jobs import mark_job
from deltagrade.sandbox.fork_server import ForkServer


def failed_by_the_master(
    plan: Plan, program: Program, files: Mapping[str, bytes], fork_server: ForkServer
) -> Iterator[tuple[str, str]]:
    """Each exercise that the master fails, with why. Cases come from a slice of it, which can miss an effect."""
    deck = Deck("", "", "", {}, [], {"bias": ["first"]}, {}, {})
    deck.handout = [cell.blank for cell in program.cells]
    for drawn in plan.exercises.values():
        add_to_deck(deck, drawn, program, public=False)
    note_what_to_load(deck, program)
    cells = [{"cell_type": cell.solved.kind, "source": cell.solved.source} for cell in program.cells]
    job = Job("master", "master.ipynb", json.dumps({"nbformat": 4, "cells": cells}).encode(), dict(files))
    for check in mark_job(Scorer(deck), fork_server, job).checks if plan.exercises else ():
        if check.status != "passed":
            yield check.id, (check.example.problem if check.example else check.hint)[:80]
