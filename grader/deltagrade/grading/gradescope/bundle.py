"""Writing the zip: two scripts, the deck, and this very package as a wheel."""

import json
import sys
import tempfile
import zipfile
from importlib.metadata import distribution, packages_distributions, version
from pathlib import Path

from wheel.wheelfile import WheelFile

from deltagrade.assignment.decks import hidden_deck
from deltagrade.assignment.loading import Assignment, load_assignment, shipped_folder
from deltagrade.core.deck import Deck
from deltagrade.errors import InputError
from deltagrade.grading.gradescope import DECK_FILE, SETTINGS_FILE, Visibility
from deltagrade.installation import code_folders, files_under
from deltagrade.overwriting import replacing

SCRIPTS = ("setup.sh", "run_autograder")
MOST_MINUTES = 40
_WHEEL_HEADERS = "Wheel-Version: 1.0\nGenerator: deltagrade\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def write_autograder(
    assignment: Assignment | str | Path,
    out: str | Path,
    *,
    visibility: Visibility = "visible",
    minutes: float = 10,
) -> Deck:
    """Writes an assignment's autograder for Gradescope as the zip `out`, and returns the deck in it."""
    out = Path(out)
    if not 1 <= minutes <= MOST_MINUTES:
        raise InputError(f"--minutes is Gradescope's timeout, from 1 to {MOST_MINUTES}, not {minutes:g}.")
    if out.exists() and not _is_autograder(out):
        raise InputError(f"{out} exists and is not an autograder, so it is left alone. Give --out a new ZIP.")
    assignment = load_assignment(assignment)
    if assignment.settings.free_form:
        raise InputError(
            f"{assignment.name} is free-form, so its marks need confirming, which Gradescope cannot do. "
            "Use `deltagrade grade` and `deltagrade review`."
        )
    deck, wheel = hidden_deck(assignment), f"deltagrade-{version('deltagrade')}-py3-none-any.whl"
    # A checkout on Windows may have changed the line ends, which bash would not accept.
    files = {name: Path(__file__).with_name(name).read_text("utf-8").encode() for name in SCRIPTS}
    files |= {
        DECK_FILE: deck.to_json().encode(),
        SETTINGS_FILE: json.dumps({"visibility": visibility, "minutes": minutes}).encode(),
        "python-version": f"{sys.version_info.major}.{sys.version_info.minor}\n".encode(),
        "requirements.txt": "".join(f"{line}\n" for line in _requirements(deck)).encode(),
        wheel: _wheel(wheel),
    }
    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out) as stream, zipfile.ZipFile(stream, "w") as archive:
        for name, content in sorted(files.items()):
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Unix, or the permissions would be ignored.
            entry.external_attr = (0o100755 if name in SCRIPTS else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return deck


def _is_autograder(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return {DECK_FILE, *SCRIPTS} <= set(archive.namelist())
    except (OSError, zipfile.BadZipFile):
        return False


def _requirements(deck: Deck) -> list[str]:
    """The assignment's packages at the instructor's versions, so that the marks are the same."""
    providers = packages_distributions()
    names = set()
    for package in {"numpy", *(name.partition(".")[0] for name in deck.packages)} - sys.stdlib_module_names:
        if package not in providers:
            raise InputError(
                f"assignment.toml lists the package `{package}`, which is not installed here. Install it, so "
                "that Gradescope can be given the same version."
            )
        names.update(providers[package])
    return [f"{name}=={version(name).partition('+')[0]}" for name in sorted(names)]


def _wheel(name: str) -> bytes:
    """Packed from the installed files, so that neither a checkout nor a build tool is needed."""
    with tempfile.TemporaryDirectory() as scratch:
        with WheelFile(Path(scratch, name), "w") as wheel:
            for folder in code_folders():
                for path in files_under(folder):
                    wheel.write(str(path), path.relative_to(folder.parent).as_posix())
            # Their settings tell work on another assignment from work on this one. Their solutions stay here.
            for path in sorted(shipped_folder().glob("*/assignment.toml")):
                wheel.write(str(path), f"deltagrade_assignments/{path.parent.name}/{path.name}")
            installed = distribution("deltagrade")
            for part in ("METADATA", "licenses/LICENSE"):
                wheel.writestr(f"{wheel.dist_info_path}/{part}", installed.read_text(part) or "")
            wheel.writestr(f"{wheel.dist_info_path}/WHEEL", _WHEEL_HEADERS)
        return Path(scratch, name).read_bytes()
