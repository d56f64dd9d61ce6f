"""The worked solution that students get afterwards: the master with its answers, and without what is for staff."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import nbformat
from nbformat import v4

from deltagrade.assignment.files import cells_of
from deltagrade.assignment.loading import Assignment
from deltagrade.assignment.master_cells import MasterCell
from deltagrade.assignment.mentions import mentions
from deltagrade.errors import InputError
from deltagrade.notebook.marker_styles import LINE_STYLES, code_of
from deltagrade.notebook.markers import marker_in, read_markers
from deltagrade.overwriting import is_same_place

SIGN = ".deltagrade-solution"

_NEW_CELL: dict[str, Any] = {
    "code": v4.new_code_cell,
    "markdown": v4.new_markdown_cell,
    "raw": v4.new_raw_cell,
}
_KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
_PROMPT = re.compile(r"^[^\n]*# ?BEGIN PROMPT[^\n]*\n.*?# ?END PROMPT[^\n]*$", re.MULTILINE | re.DOTALL)


def write_solution(assignment: Assignment, out: Path) -> Path:
    """Writes the notebook and the files that it needs into a folder of their own, and returns its path."""
    if assignment.settings.free_form:
        raise InputError(f"{assignment.name} is free-form, so it has no master to release.")
    if is_same_place(out, assignment.folder) or (
        out.exists() and any(out.iterdir()) and not (out / SIGN).exists()
    ):
        raise InputError(
            f"{out} holds other files. Give the solution a folder of its own, apart from the handout."
        )
    cells, files = cells_of(assignment.master.name, assignment.master.read_bytes()), assignment.files
    texts = [(_worked(cell), cell.solved.kind == "code") for cell in cells]
    named = {mention.path for text, code in texts for mention in mentions(text, code=code, package="")}
    wanted = files.handed_out | {name: path for name, path in files.private.items() if name in named}
    contents = {name: _worked_file(name, path) for name, path in wanted.items()}
    contents[notebook := f"{assignment.name}-solution.ipynb"] = _notebook(cells)
    for name, content in contents.items():
        if (out / name).exists() and (out / name).read_bytes() != content:
            raise InputError(f"{out / name} exists and differs. Move it, or choose another folder.")
    for name, content in {SIGN: b"", **contents}.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_bytes(content)
    return out / notebook


def _worked_file(name: str, path: Path) -> bytes:
    cells = cells_of(name, content := path.read_bytes())
    if name.lower().endswith(".ipynb"):
        return _notebook(cells)
    return (
        f"{_worked(cells[0])}\n".encode() if cells and cells[0].blank != cells[0].solved.source else content
    )


def _notebook(cells: list[MasterCell]) -> bytes:
    """Without outputs or metadata, which may be those of a hidden test."""
    kept = []
    for cell in cells:
        if text := _worked(cell):
            kept.append(new := _NEW_CELL.get(cell.solved.kind, v4.new_markdown_cell)(text))
            new.id = f"cell-{len(kept)}"
            if cell.solved.kind == "markdown" and isinstance(held := cell.raw.get("attachments"), dict):
                new.attachments = {name: held[name] for name in held if name in unquote(text)}
    return f"{nbformat.writes(v4.new_notebook(cells=kept, metadata=_KERNEL))}\n".encode()


def _worked(cell: MasterCell) -> str:
    """A mark scheme may lie inside a solution, so the text is read again once the solution's markers are gone."""
    code, source = cell.solved.kind == "code", re.sub("\r\n?", "\n", cell.solved.source)
    source = (
        _PROMPT.sub(lambda prompt: "\n".join("# IGNORE" for _ in prompt[0].split("\n")), source)
        if code
        else source
    )
    lines = [line for number, line in enumerate(source.split("\n"), 1) if number not in cell.withheld]
    lines = [line for line in lines if not _marks_a_solution(line, code=code)]
    withheld = read_markers("\n".join(lines), code=code, where="The solution").withheld
    kept = [
        _without_label(line) if code else line
        for number, line in enumerate(lines, 1)
        if number not in withheld
    ]
    return "\n".join(kept).strip("\n").rstrip()


def _marks_a_solution(line: str, *, code: bool) -> bool:
    marker = marker_in(line, code=code)
    return bool(marker and marker[0].part == "solution" and not (code and code_of(line)))


def _without_label(line: str) -> str:
    """`x = 3  # SOLUTION` becomes `x = 3`."""
    found = (pattern.search(line) for part, pattern in LINE_STYLES if part != "private")
    return next((line[: label.start()].rstrip() for label in found if label), line)
