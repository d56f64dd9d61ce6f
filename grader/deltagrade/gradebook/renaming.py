"""Moving work, with its marks and history, to another student's id."""

import os
from collections.abc import Collection, Mapping

from deltagrade.gradebook.book import Gradebook
from deltagrade.gradebook.conflicts import rename_in_conflicts
from deltagrade.gradebook.database import TABLES_BY_STUDENT
from deltagrade.gradebook.file_names import page_of
from deltagrade.gradebook.joining import rename_joined
from deltagrade.gradebook.namesakes import rename_namesakes
from deltagrade.gradebook.receiving import enrol
from deltagrade.lms.adapters import adapters


def rename(book: Gradebook, ids: Mapping[str, str], staying: Collection[str] = ()) -> None:
    """Gives students their new `ids`. Those who are `staying` keep the entries that are not about work."""
    if not ids:
        return
    moved = [(e, new) for old, new in ids.items() for e in book.history(old) if e.work or old not in staying]
    for entry, new in moved:
        book.give_entries([entry], new)
    # By way of unused ids, since two students may be changing places.
    passing = {old: os.urandom(16).hex() for old in ids}
    for step in (passing, {passing[old]: new for old, new in ids.items()}):
        for old, new in step.items():
            for table in TABLES_BY_STUDENT:
                book._sql(f"UPDATE OR REPLACE {table} SET student = ? WHERE student = ?", new, old)
            book._sql("UPDATE people SET submitter = ? WHERE submitter = ?", new, old)
    for old in ids:
        for (file,) in book._sql("SELECT file FROM people WHERE id = ?", old):
            page_of(book.folder, file).unlink(missing_ok=True)
        if old not in staying:
            book._sql("DELETE FROM people WHERE id = ?", old)
    for new in ids.values():
        enrol(book, new)
    book._sql("UPDATE people SET submitter = NULL WHERE submitter = id")
    rename_namesakes(book, ids)
    rename_joined(book, ids)
    rename_in_conflicts(book)
    for setting in filter(None, (adapter.feedback_setting for adapter in adapters())):
        book.set_setting(setting, None)  # The next export matches the rows again.
