"""The PDFs that were handed in with a notebook. People read them, and no notebook runs beside them."""

from collections.abc import Mapping

from deltagrade.gradebook.book import Gradebook
from deltagrade.gradebook.records import Student


def keep_documents(book: Gradebook, student: str, work: str, documents: Mapping[str, bytes]) -> None:
    """Stores them with the work. Each takes the place of an earlier one of its name."""
    for name, data in documents.items():
        book._sql("REPLACE INTO documents VALUES (?, ?, ?, ?)", student, work, name, book._keep(data))


def documents_of(book: Gradebook, student: Student) -> dict[str, str]:
    """The digest of each that came with the work that counts, by name. Any partner may have sent it."""
    query = """SELECT name, content FROM documents WHERE work = ?1
        AND student IN (SELECT ?2 UNION SELECT id FROM people WHERE submitter = ?2) ORDER BY name"""
    return dict(book._sql(query, student.work, student.submitter))
