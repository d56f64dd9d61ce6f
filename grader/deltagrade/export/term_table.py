"""A term's table, for the screen and as a CSV file."""

from collections.abc import Sequence
from pathlib import Path

from deltagrade.export.destinations import check_table_destination
from deltagrade.gradebook import Gradebook, Mark
from deltagrade.gradebook.marks import number
from deltagrade.gradebook.outputs import as_cell, write_csv
from deltagrade.gradebook.slip_days import days_spent
from deltagrade.gradebook.term import TermRow, titles

_FIRST, _LAST = ("student", "name"), ("note",)


class TermTable:
    """A row for each student. With an allowance of `days`, it has their slip days too."""

    def __init__(self, books: Sequence[Gradebook], rows: Sequence[TermRow], days: int | None) -> None:
        self.rows, self.titles = rows, titles(books)
        self.header = [
            *self.titles,
            "total",
            "out_of",
            *(() if days is None else ("slip_days_used", "slip_days_left")),
        ]
        out_of = sum(book.out_of() for book in books)
        self.sums = [
            [
                number(row.total),
                number(out_of),
                *(() if days is None else (str(spent), str(max(0, days - spent)))),
            ]
            for row, spent in zip(rows, days_spent(books, rows), strict=True)
        ]

    @staticmethod
    def check_destination(out: Path, books: Sequence[Gradebook]) -> None:
        """Raises InputError if writing to `out` would replace anything but an earlier table."""
        for book in books:
            check_table_destination(out, book, [*_FIRST, *_LAST])

    def write(self, out: Path) -> None:
        """A mark that is held or absent is an empty cell, and the note says which."""
        lines = []
        for row, sums in zip(self.rows, self.sums, strict=True):
            pairs = zip(self.titles, row.marks, strict=True)
            note = "; ".join(f"{title}: {_lack(mark)}" for title, mark in pairs if not mark or mark.holds)
            finals = [number(mark.total) if mark else "" for mark in row.marks]
            lines.append([as_cell(row.id), as_cell(row.name), *finals, *sums, as_cell(note)])
        write_csv(out, [*_FIRST, *map(as_cell, self.header), *_LAST], lines)

    def as_text(self) -> str:
        lines = [[*_FIRST, *self.header]]
        for row, sums in zip(self.rows, self.sums, strict=True):
            marks = [number(mark.total) if mark and not mark.holds else _lack(mark) for mark in row.marks]
            lines.append([" ".join(text.split())[:40] for text in (row.id, row.name, *marks, *sums)])
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join(
            "  ".join(
                cell.ljust(width) if place < len(_FIRST) else cell.rjust(width)
                for place, (cell, width) in enumerate(zip(line, widths, strict=True))
            ).rstrip()
            for line in lines
        )


def _lack(mark: Mark | None) -> str:
    return f"held ({mark.holds[0].kind})" if mark else "absent"
