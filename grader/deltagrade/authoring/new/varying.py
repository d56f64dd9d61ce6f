"""Making a copy unlike its public original: other conventions, other names and another argument order."""

import random
import re
import tomllib
from collections.abc import Collection
from pathlib import Path

from deltagrade.assignment.loading import VARIATIONS_FILE, Assignment, shipped_folder
from deltagrade.assignment.resolving import load_rule, resolve_conventions, resolve_roles
from deltagrade.authoring.new.draft import Draft
from deltagrade.authoring.new.renaming import Renaming, reorderable
from deltagrade.errors import InputError

_PREFIXES = ("my", "lab", "our", "course", "nn")
_SYNONYMS = {
    "step": ("update", "move"),
    "update": ("step", "adjust"),
    "train": ("fit", "learn", "teach"),
    "predict": ("respond", "infer", "answer"),
    "net": ("linear", "summed", "weighted"),
    "output": ("response",),
}


def vary(draft: Draft, source: Assignment, chance: random.Random) -> None:
    """Changes a copy's conventions, names and argument orders, in its text, code and settings together."""
    if source.settings.exercises or source.settings.tests:
        raise InputError(
            f"--vary cannot rewrite the [exercises] and [tests] of {source.name}. Leave it out, and edit the copy."
        )
    _vary_conventions(draft, source, chance)
    settings, cells = source.settings, draft.cells
    rule = load_rule(settings.rule, source.folder)
    roles = resolve_roles(rule, settings.roles, resolve_conventions(rule, settings.conventions)["bias"][0])
    code = [*(cell.source for cell in cells if cell.kind == "code"), *(role.code for role in roles.values())]
    prose = [cell.source for cell in cells if cell.kind != "code"]
    taken = set(re.findall(r"\w+", "\n".join(code)))
    # One change of order for all, so that the functions still look like a family.
    furthest = chance.choice([2, 99])
    renaming = Renaming(
        _new_names(source.functions, taken, chance),
        {
            name: [*range(1, count)[:furthest], 0, *range(1, count)[furthest:]]
            for name, count in reorderable(source.functions, code, prose).items()
        },
    )
    draft.rewrite(
        lambda cell: renaming.code(cell.source) if cell.kind == "code" else renaming.prose(cell.source)
    )
    for name, role in roles.items():
        draft.table("roles", name)["call"] = renaming.code(role.code)
        draft.remarks.append(f"{role.code}  becomes  {renaming.code(role.code)}")
    for question in draft.settings.get("questions", []):
        question["prompt"] = renaming.prose(question["prompt"])


def _vary_conventions(draft: Draft, source: Assignment, chance: random.Random) -> None:
    """Each variation lists the conventions that it sets, and every passage that it changes.

    A copy has no variations of its own, and takes those of its rule's shipped assignment.
    """
    paths = [folder / VARIATIONS_FILE for folder in (source.folder, shipped_folder() / source.settings.rule)]
    path = next(filter(Path.is_file, paths), None)
    listed = tomllib.loads(path.read_text(encoding="utf-8"))["variation"] if path else []
    text = "\n".join(cell.source for cell in draft.cells)
    # Half of a variation would leave the text and the solution at odds.
    variations = [each for each in listed if all(old in text for old, _ in each["replace"])]
    if not variations:
        draft.remarks.append("No convention is changed, so only the names and calls below differ.")
        return
    count = chance.randint((len(variations) + 1) // 2, len(variations))
    for variation in chance.sample(variations, count):
        for old, new in variation["replace"]:
            draft.rewrite(lambda cell, old=old, new=new: cell.source.replace(old, new))  # type: ignore[misc]
        draft.table("conventions").update(variation["conventions"])
        draft.remarks += [
            f"The convention `{name}` is now {choice!r}." for name, choice in variation["conventions"].items()
        ]
    draft.remarks += [
        f"The convention `{name}` stays, because a passage that states or uses it has been edited."
        for variation in listed
        if variation not in variations
        for name in variation["conventions"]
    ]
    if path and path.parent != source.folder:
        draft.remarks.append("Check that any text or code which you added follows these conventions.")


def _new_names(functions: Collection[str], taken: set[str], chance: random.Random) -> dict[str, str]:
    prefix, words = (
        chance.choice(_PREFIXES),
        {word: chance.choice(others) for word, others in _SYNONYMS.items()},
    )
    names: dict[str, str] = {}
    for old in functions:
        new = "_".join(words.get(word, word) for word in old.split("_"))
        while new in taken or new in names.values():
            new = f"{prefix.capitalize()}{new}" if old[0].isupper() else f"{prefix}_{new}"
        names[old] = new
    return names
