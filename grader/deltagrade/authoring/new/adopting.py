"""An assignment around an existing master, which is copied byte for byte."""

import ast
import re
from pathlib import Path
from typing import Any

import tomlkit

from deltagrade.assignment.decks import public_deck
from deltagrade.assignment.files import find_files, with_files
from deltagrade.assignment.loading import (
    SETTINGS_FILE,
    Assignment,
    load_assignment,
    shipped_folder,
    shipped_names,
)
from deltagrade.assignment.master import Master
from deltagrade.authoring.new.draft import Draft
from deltagrade.authoring.new.recognising import recognise
from deltagrade.errors import InputError

MOST_LISTED = 20
"""Files that the master names go out unlisted too. A short list shows the instructor which they are."""


def adopt(path: Path, like: Assignment | None) -> Draft:
    """Laws and points come from the assignment that it is `like`, by default the nearest shipped one."""
    master = Master(path)
    exercises = [
        step.name
        for cell in master.cells
        for step in cell.statements
        if cell.regions and isinstance(step, ast.FunctionDef | ast.ClassDef)
    ]
    if not exercises:
        raise InputError(
            f"{path.name} has no function or class with solution markers, such as BEGIN SOLUTION and END "
            "SOLUTION, or in a solution cell, so it is not a master notebook."
        )
    like = like or _nearest(master, exercises)
    files = find_files(path, {}, [])
    laws = {module.name: module for module in like.folder.glob("*.py")}
    draft = Draft(tomlkit.document(), path.read_bytes(), laws | files.for_the_master | files.shown)
    draft.settings["rule"] = like.settings.rule
    listed = [name for name in files.data if not name.endswith(".ipynb")]
    if 0 < len(listed) <= MOST_LISTED:
        draft.settings["files"] = listed
    draft.remarks += [f"{path.name} needs {name}, which is not beside it. Add it." for name in files.missing]
    _bind(draft, master, like, exercises)
    if questions := _questions(master):
        draft.settings["questions"] = questions
    return draft


def _nearest(master: Master, exercises: list[str]) -> Assignment:
    text = " ".join(cell.solved.source for cell in master.cells).lower()

    def nearness(shipped: Assignment) -> tuple[int, int]:
        mentions = len(re.findall(rf"\b{shipped.name.replace('-', '.')}", text))
        return len(set(exercises) & set(shipped.functions)) + 2 * bool(mentions), mentions

    return max((load_assignment(shipped_folder() / name) for name in shipped_names()), key=nearness)


def _bind(draft: Draft, master: Master, like: Assignment, exercises: list[str]) -> None:
    deck = public_deck(like)
    bias, calls = recognise(master, with_files(deck, draft.files))
    draft.remarks += [f"`{call}` plays the role {role} of {like.name}." for role, call in calls.items()]
    # A function under the expected name that fails here may only follow another convention.
    played = {call.partition("(")[0] for call in calls.values()}
    guessed = [
        name
        for name, role in deck.roles.items()
        if name not in calls and role.names[0] in {*exercises} - played
    ]
    if not calls and not guessed:
        guessed = list(deck.roles)
    if guessed:
        draft.remarks.append(
            f"Nothing was seen to play {', '.join(guessed)} of {like.name}. In {SETTINGS_FILE}, give each a "
            "`call`, set the [conventions], or delete it. For another rule, use --like."
        )
    if others := [
        name for name in exercises if name not in played | {deck.roles[role].names[0] for role in guessed}
    ]:
        draft.remarks.append(f"No role was found for {', '.join(f'`{name}`' for name in others)}.")
    conventions = like.settings.conventions | ({"bias": bias} if calls else {})
    if conventions not in ({}, {"bias": "first"}):
        draft.settings["conventions"] = conventions
    kept = [name for name in deck.roles if name in calls or name in guessed]
    roles: dict[str, Any] = {}
    for name in kept:
        settings = like.settings.roles[name]
        helpers = [helper for helper in settings.builds_on if helper in kept]
        roles[name] = {"call": calls.get(name, deck.roles[name].code)}
        roles[name] |= ({"builds_on": helpers} if helpers else {}) | {"laws": settings.laws}
    draft.settings["roles"] = roles


def _questions(master: Master) -> list[dict[str, Any]]:
    """A question's prompt is what the student sees of its cell, or else the Markdown before it."""
    questions: dict[str, dict[str, Any]] = {}
    before = ""
    for number, cell in enumerate(master.cells, 1):
        own = cell.blank.replace("YOUR ANSWER HERE", "").strip() if cell.solved.kind == "markdown" else ""
        name = cell.question.id or f"cell-{number}"
        # One of otter's questions has several cells, and its words come before its first answer.
        if cell.by_hand and not cell.is_test and (name not in questions or questions[name]["prompt"] == name):
            is_first = name not in questions and bool(cell.blank.strip())
            prompt = own or (before if is_first else "") or name
            questions[name] = {"id": name, "prompt": prompt, "points": cell.question.points or 0}
        before = own or before
    return list(questions.values())
