"""Tables as an LMS or a spreadsheet saves them, and written back the same way."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from deltagrade.errors import InputError

MAX_TABLE_BYTES = 50 * 2**20
_HEADER_WITHIN = 20
"""Titles and empty rows may come first, up to this many."""

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# Bytes that were not UTF-8 pass through as escapes, and are read as Excel on Windows meant them.
_ESCAPED = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)}


@dataclass(frozen=True)
class Row:
    """One row of a table, with its line in the file."""

    line: int
    raw: list[str]
    """Exactly as in the file."""

    def __getitem__(self, column: int | None) -> str:
        """The cell's text, or nothing if the table or the row has no such column."""
        if column is None or column >= len(self.raw):
            return ""
        cell = self.raw[column]
        return (cell if cell.isascii() else cell.translate(_ESCAPED)).strip()

    def cells(self) -> list[str]:
        return [self[column] for column in range(len(self.raw))]

    def column(self, *headings: str) -> int | None:
        """The place of the first of `headings` that this row has, whatever its case and punctuation."""
        present = [heading_key(cell) for cell in self.cells()]
        return next((present.index(key) for key in map(heading_key, headings) if key in present), None)


@dataclass(frozen=True)
class Table:
    """A text table, and how its file was written."""

    name: str
    rows: list[Row]
    """Without the empty ones."""
    encoding: str
    separator: str
    line_end: str
    quoted: bool

    def possible_headers(self) -> Iterator[tuple[Row, list[Row]]]:
        """Each row that could be the header, with the rows below it."""
        for position, header in enumerate(self.rows[:_HEADER_WITHIN]):
            yield header, self.rows[position + 1 :]

    def render(self, rows: Iterable[Sequence[str]]) -> bytes:
        """A file of these rows, written as this table's was."""
        text = io.StringIO()
        quoting: Literal[0, 1] = csv.QUOTE_ALL if self.quoted else csv.QUOTE_MINIMAL
        # With a line end of its own, the writer would leave the other kind of break unquoted.
        writer = csv.writer(text, delimiter=self.separator, lineterminator="\r\n", quoting=quoting)
        for row in rows:
            writer.writerow(row)
            text.seek(text.tell() - 2)
            text.write(self.line_end)
            text.truncate()
        return text.getvalue().encode(self.encoding, "surrogateescape")

    def error(self, row: Row, problem: str) -> InputError:
        return InputError(f"{self.name}, line {row.line}: {problem}")


def heading_key(heading: str) -> str:
    """Equal for headings that differ only in case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", heading.casefold())


def read_table(path: Path) -> Table:
    """The table in a file. Raises InputError if it is missing, too large or no text table."""
    if not path.is_file():
        raise InputError(f"{path} is not a file.")
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_TABLE_BYTES >> 20} MB for a sheet.")
    return parse_table(path.read_bytes(), str(path))


def parse_table(data: bytes, name: str) -> Table:
    """The table in `data`, which messages call `name`."""
    if data.startswith(_WORKBOOKS):
        raise InputError(f"{name} is a workbook or a zip, not a text sheet. Save it as CSV (UTF-8).")
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding, "surrogateescape")
        text = re.sub(r'\A"?sep=."?[,;\t]*(?=[\r\n])', "", text)  # A hint that only Excel reads.
        separator = max(",\t;|", key=lambda candidate: _width(text, candidate))
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=False)
        rows = [Row(reader.line_num, cells) for cells in reader if any(cell.strip() for cell in cells)]
    except (UnicodeError, csv.Error) as error:
        raise InputError(f"{name} cannot be read as a table ({error}). Save it as CSV (UTF-8).") from None
    if not rows:
        raise InputError(f"{name} is empty.")
    line_end = re.search(r"\r\n|\n|\r", text)
    quoted = text.startswith('"') and f'"{separator}"' in text[:200]
    return Table(name, rows, encoding, separator, line_end[0] if line_end else "\r\n", quoted)


def _width(text: str, separator: str) -> tuple[int, int]:
    """How many of the first rows agree on a number of columns above one, and that number."""
    reader = csv.reader(io.StringIO(text[: 2**16], newline=""), delimiter=separator)
    widths = Counter(len(cells) for cells in reader if len(cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))
