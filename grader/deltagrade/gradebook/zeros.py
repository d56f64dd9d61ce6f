"""Holding a mark of nothing that may come from the wrong file. Text alone cannot always tell."""

from deltagrade.core.results import Hold, Submission
from deltagrade.gradebook.book import Gradebook
from deltagrade.gradebook.marks import number
from deltagrade.gradebook.superseding import misfit_of
from deltagrade.lms.recognising import KINDS, Handout

EARLIER_WORK = "earlier-work"

_REMEDY = (
    "If the wrong file was sent, grade the right one as STUDENT.ipynb, or set the total with "
    "`deltagrade override`. If not, accept the mark."
)
_NEVER_MARKED = """SELECT work FROM arrivals WHERE student = ?1 AND work != ?2
    EXCEPT SELECT work FROM markings WHERE student = ?1
    EXCEPT SELECT work FROM candidates WHERE student = ?1"""


def holds_on_zero(book: Gradebook, result: Submission, work: str, handout: Handout) -> list[Hold]:
    """Why work that earned nothing, and is about to be recorded, may not be what is to count."""
    student, kept = result.student, book.work_by_digest(work)
    if any(hold.kind in KINDS for hold in book.student(student).holds):
        return []
    [(best,)] = book._sql("SELECT max(score) FROM markings WHERE student = ? AND work != ?", student, work)
    if best:
        earlier = f"earned {number(best)}"
    elif any(not misfit_of(book, other, handout) for (other,) in book._sql(_NEVER_MARKED, student, work)):
        earlier = "was not marked"
    else:
        unlike = handout.unlike(kept.name, kept.notebook, kept.files)
        return [unlike] if unlike else []
    cause = f"{kept.name} earns nothing, and takes the place of earlier work that {earlier}."
    return [Hold(EARLIER_WORK, cause, _REMEDY)]
