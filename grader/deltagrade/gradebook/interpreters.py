"""The Python that a class's notebooks run under. It is kept, so that late work and appeals get the same."""

from deltagrade.gradebook.book import Gradebook

_SETTING = "python"


def kept_python(book: Gradebook) -> str | None:
    """The executable that these results are marked with, unless it is the grader's own."""
    return book.setting(_SETTING, str)


def keep_python(book: Gradebook, chosen: str | None, *, retry_held: bool) -> None:
    """Records the executable. A change makes all work due again, and `retry_held` makes held work due."""
    with book.transaction():
        if chosen != kept_python(book):
            book._sql("UPDATE markings SET fingerprint = '' WHERE status != 'unreadable'")
            book.set_setting(_SETTING, chosen)
        elif retry_held:
            book._sql("UPDATE markings SET fingerprint = '' WHERE CAST(holds AS TEXT) != '[]'")
