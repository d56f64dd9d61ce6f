"""Where an export may be written: to a new file, or over an earlier export, and never over anything else."""

import zipfile
from collections.abc import Callable, Sequence
from hashlib import sha256
from pathlib import Path

from deltagrade.errors import InputError
from deltagrade.gradebook import Gradebook
from deltagrade.gradebook.database import FILE
from deltagrade.lms.sheets import NUMBER, Sheet, read_sheet
from deltagrade.lms.tables import read_table
from deltagrade.overwriting import refuse_to_overwrite

FEEDBACK_MARK = b"deltagrade feedback"
"""The comment of a feedback zip, which tells it from a download."""

_WRITTEN = "sheets written"
_RESULTS = (FILE, f"{FILE}-wal", f"{FILE}-shm", "results.json", "grades.csv", "files.csv", "class.html")


def check_sheet_destination(
    out: Path, book: Gradebook, sheet: Sheet, together: Sequence[Gradebook] = ()
) -> None:
    """Raises InputError unless `sheet`, once filled in, may be written to `out`."""

    def is_export(path: Path) -> bool:
        written = [digest for each in (book, *together) for digest in each.setting(_WRITTEN, list[str]) or ()]
        return _digest(path) in set(written) - set(_sheets_read(book)) or _is_upload(path, book, sheet)

    _check(out, book, (Path(sheet.table.name),), is_export)


def check_feedback_destination(out: Path, book: Gradebook, *inputs: Path) -> None:
    """Raises InputError unless a zip of feedback may be written to `out`."""
    _check(out, book, inputs, _is_feedback)


def check_table_destination(out: Path, book: Gradebook, header: Sequence[str]) -> None:
    """Raises InputError unless a term's table, whose header begins and ends as this does, may be written to `out`."""

    def is_export(path: Path) -> bool:
        with path.open(encoding="utf-8", errors="replace") as stream:
            first = stream.readline(2**16).rstrip().split(",")
        return (first[:2], first[-1]) == (list(header[:2]), header[-1]) and "total" in first

    _check(out, book, (), is_export)


def remember_input(book: Gradebook, sheet: Path) -> None:
    """A downloaded sheet can look just like a filled one, so those that were read are known by their content."""
    book.set_setting("sheets read", sorted({*_sheets_read(book), _digest(sheet)}))


def remember_output(book: Gradebook, sheet: Path) -> None:
    """With several columns, an upload can look just like a download too."""
    book.set_setting(_WRITTEN, sorted({*(book.setting(_WRITTEN, list[str]) or ()), _digest(sheet)}))


def _check(out: Path, book: Gradebook, inputs: tuple[Path, ...], is_export: Callable[[Path], bool]) -> None:
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"Cannot write {out}. Give the name of a file, in a folder that exists.")
    refuse_to_overwrite(out, [*inputs, *(book.folder / name for name in _RESULTS)])
    if out.exists() and not (out.is_file() and (not out.stat().st_size or is_export(out))):
        raise InputError(
            f"Writing {out} would destroy a file that is an input, or is no earlier export of this kind. "
            "Give the output a new name."
        )


def _is_upload(path: Path, book: Gradebook, downloaded: Sheet) -> bool:
    """An upload has one column of grades, with a number on every row, and no totals."""
    try:
        table = read_table(path)
        if _digest(path) in _sheets_read(book):
            return False
        if len(table.rows) == 1:  # There was no grade to change.
            return table.rows[0][0] == downloaded.head[0][downloaded.identity[0]]
        sheet = read_sheet(table)
    except InputError:
        return False
    if len(sheet.columns) != 1:
        return False
    place = sheet.columns[0].place
    filled = all(NUMBER.fullmatch(row[place][:40]) for row in sheet.rows)
    return filled and len(sheet.head[0].raw) == len({*sheet.identity, place})


def _is_feedback(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            return archive.comment == FEEDBACK_MARK or all(name.endswith("feedback.html") for name in names)
    except zipfile.BadZipFile:
        return False


def _sheets_read(book: Gradebook) -> list[str]:
    return book.setting("sheets read", list[str]) or []


def _digest(path: Path) -> str:
    return sha256(path.read_bytes()).hexdigest()
