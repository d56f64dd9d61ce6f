"""The results folder: what was graded, what people decided about it, and the marks that follow.

with Gradebook.open(results) as book:
    book.override("s01", 85, reason="Appeal upheld")
    print(final_mark(book, "s01").lines)
    write_outputs(book)
"""

from deltagrade.core.results import Hold
from deltagrade.gradebook.book import Gradebook
from deltagrade.gradebook.file_names import file_name
from deltagrade.gradebook.marks import Line, Mark, final_mark, final_marks
from deltagrade.gradebook.outputs import write_outputs
from deltagrade.gradebook.records import Entry, Outline, Student, Work

__all__ = [
    "Entry",
    "Gradebook",
    "Hold",
    "Line",
    "Mark",
    "Outline",
    "Student",
    "Work",
    "file_name",
    "final_mark",
    "final_marks",
    "write_outputs",
]
