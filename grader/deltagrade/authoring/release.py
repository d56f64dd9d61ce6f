"""Releasing an assignment: the quick audit, then the handout and its files."""

from pathlib import Path

from deltagrade.assignment.files import cells_of, student_copy
from deltagrade.assignment.handout import file_digest, files_of_handout, handout_text, is_untouched_handout
from deltagrade.assignment.loading import SETTINGS_FILE, Assignment, load_assignment
from deltagrade.assignment.master import Master
from deltagrade.authoring.audit.quick import refuse_unless_fit
from deltagrade.authoring.worked_solution import SIGN, write_solution
from deltagrade.errors import InputError
from deltagrade.gradebook.locating import asking_cell
from deltagrade.gradebook.records import Question
from deltagrade.notebook.reading import read_cells
from deltagrade.overwriting import is_same_place, refuse_to_overwrite


def release(assignment: str | Path | Assignment, out: str | Path, *, solution: bool = False) -> Path:
    """Write the handout, or the worked `solution`, and its files into the folder `out`. Return the notebook's path."""
    assignment, out = load_assignment(assignment), Path(out)
    if solution:
        return write_solution(assignment, out)
    if (out / SIGN).exists():
        raise InputError(f"{out} holds a worked solution. Give the handout a folder of its own.")
    path, sources = out / f"{assignment.name}.ipynb", assignment.files.handed_out
    _refuse_to_write_among_inputs(assignment, out, [path, *(out / name for name in sources)])
    if path.exists() and not is_untouched_handout(path):
        raise InputError(f"{path} exists and is not a blank handout. Move it, or choose another folder.")
    earlier = files_of_handout(path) if path.exists() else {}
    contents = {name: student_copy(name, source) for name, source in sources.items()}
    for name, source in sources.items():
        _refuse_if_edited(
            out / name, {earlier.get(name), *map(file_digest, (contents[name], source.read_bytes()))}
        )
    refuse_unless_fit(assignment)
    contents[path.name] = handout_text(assignment).encode()
    for name, content in contents.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_bytes(content)
    # A file may have been withdrawn because it gave something away.
    for name in earlier.keys() - contents.keys():
        stale, place = out / name, (out / name).resolve()
        is_ours = place.is_relative_to(out.resolve()) and not place.is_relative_to(assignment.folder)
        if is_ours and stale.is_file() and file_digest(stale.read_bytes()) == earlier[name]:
            stale.unlink()
    return path


def questions_left_out(assignment: Assignment) -> list[str]:
    """The ids of the questions that only assignment.toml asks, and that a worked solution therefore lacks."""
    cells = read_cells(assignment.master.read_bytes(), assignment.master.name)
    asked = (Question(each.id, each.prompt, each.points) for each in assignment.settings.questions)
    return [question.id for question in asked if asking_cell(cells, question) is None]


def taken_out_by_label(assignment: Assignment) -> list[str]:
    """The place and first line of each passage that only a label, such as `**Solution:**`, marks as an answer."""
    texts = {assignment.master.name: Master(assignment.master).cells}
    texts |= {name: cells_of(name, path.read_bytes()) for name, path in assignment.files.handed_out.items()}
    return [
        f"{name}, cell {number}: {line[:70]}" if name.endswith(".ipynb") else f"{name}: {line[:70]}"
        for name, cells in texts.items()
        for number, cell in enumerate(cells, 1)
        for line in cell.labelled
    ]


def _refuse_to_write_among_inputs(assignment: Assignment, out: Path, targets: list[Path]) -> None:
    if is_same_place(out, assignment.folder):
        raise InputError(f"{out} is the assignment's own folder, which holds the solution. Choose another.")
    for name in assignment.settings.files:
        if out.resolve().is_relative_to((assignment.folder / name).resolve()):
            raise InputError(f"{out} is inside {name}, which is handed out. Choose another folder.")
    files = assignment.files
    inputs = [assignment.master, assignment.folder / SETTINGS_FILE]
    inputs += [*files.for_the_master.values(), *files.shown.values()]
    by_identity = {path.stat().st_ino: path for path in inputs}
    for target in targets:
        if target.exists() and (same := by_identity.get(target.stat().st_ino)):
            refuse_to_overwrite(target, [same])
        if blocking := [parent for parent in target.parents if parent.exists() and not parent.is_dir()]:
            raise InputError(
                f"{blocking[0]} is a file, where a folder is needed. Move it, or choose another."
            )


def _refuse_if_edited(target: Path, digests: set[str | None]) -> None:
    is_ours = target.is_file() and file_digest(target.read_bytes()) in digests
    if target.is_symlink() or (target.exists() and not is_ours):
        raise InputError(
            f"{target} exists and is not as `release` wrote it. Move it, or choose another folder."
        )
