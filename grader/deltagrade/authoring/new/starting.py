"""`new`: an instructor's own copy, with its own name and seed."""

import random
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from deltagrade.assignment.loading import (
    SETTINGS_FILE,
    Assignment,
    load_assignment,
    shipped_folder,
    shipped_names,
)
from deltagrade.authoring.new.draft import Draft
from deltagrade.errors import InputError, suggestion


@dataclass(frozen=True)
class Started:
    """A new assignment, and what its instructor should be told about it."""

    assignment: Assignment
    remarks: list[str]


def example_names() -> list[str]:
    """The shipped examples, which only `new` can start from."""
    return sorted(path.parent.name for path in shipped_folder().glob(f"examples/*/{SETTINGS_FILE}"))


def new(
    folder: str | Path,
    source: str | Path | Sequence[str | Path],
    *,
    handout: str | Path | Sequence[str | Path] = (),
    vary: bool = False,
    like: str | None = None,
    seed: int | None = None,
) -> Started:
    """Start an assignment in a new or empty folder, from a name, a folder or a master notebook."""
    folder, seed = Path(folder), seed or secrets.randbits(60)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(
            f"{folder} exists and is not an empty folder. Choose another; nothing is overwritten."
        )
    sources, handouts = _paths(source), _paths(handout)
    is_master = len(sources) > 1 or sources[0].suffix.lower() == ".ipynb"
    if is_master:
        from deltagrade.authoring.new.adopting import adopt

        if vary:
            raise InputError(
                "--vary is for assignments whose solution is public. Your own notebook is kept as it is."
            )
        draft = adopt(sources, handouts, _find(like) if like else None, seed)
    elif like or handouts:
        raise InputError(
            f"--{'like' if like else 'handout'} goes with a notebook, as in --from solved.ipynb."
        )
    else:
        original = _find(sources[0])
        draft = Draft.of(original)
        if vary:
            from deltagrade.authoring.new import varying

            varying.vary(draft, original, random.Random(seed))
            draft.settings.pop("public_solution", None)
    name = re.sub(r"[^\w .-]+", "-", folder.resolve().name).lstrip(" .-") or "assignment"
    # Named outright, so that the folder can be renamed, and can hold other notebooks.
    draft.settings.update(name=name, notebook=f"{name}.ipynb", seed=seed)
    draft.write(folder, name)
    if is_master:
        from deltagrade.authoring.new.alarms import settle_alarms

        settle_alarms(draft, load_assignment(folder), has_blank_copy=bool(handouts))
    return Started(load_assignment(folder), draft.remarks)


def _paths(given: str | Path | Sequence[str | Path]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | Path) else [Path(each) for each in given]


def _find(source: str | Path) -> Assignment:
    name, known = str(source).lower(), [*shipped_names(), *example_names()]
    if not (Path(source) / SETTINGS_FILE).is_file() and Path(source).name != SETTINGS_FILE:
        if name not in known:
            raise InputError(
                f"{str(source)!r} is not a shipped assignment, an example, a notebook or a folder with an "
                f"{SETTINGS_FILE}. {suggestion(name, known)}"
            )
        if name in example_names():
            return load_assignment(shipped_folder() / "examples" / name)
    return load_assignment(source)
