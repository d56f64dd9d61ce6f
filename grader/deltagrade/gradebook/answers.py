"""Whether new work answers a question as earlier work did."""

from functools import cached_property

from deltagrade.gradebook.book import Gradebook
from deltagrade.gradebook.locating import answer_cells, asking_cell
from deltagrade.gradebook.records import Outline
from deltagrade.notebook.reading import Unreadable, read_cells

# By deck, earlier work and present work. Review asks again for every page.
_UNCHANGED: dict[tuple[str, str, str], set[str]] = {}


class Answers:
    """Compares the answers in a gradebook's kept work."""

    def __init__(self, book: Gradebook, outline: Outline) -> None:
        self.book, self.outline = book, outline

    def unchanged(self, earlier: str, present: str) -> set[str]:
        """The questions whose answer is found in both works, with the same text and saved outputs."""
        if not self.book._sql("SELECT 1 FROM works WHERE digest = ?", earlier):  # A share has no past work.
            return set()
        key = self.outline.fingerprint, earlier, present
        if key not in _UNCHANGED:
            before, now = self._answers(earlier), self._answers(present)
            _UNCHANGED[key] = {question for question in now if before.get(question) == now[question]}
        return _UNCHANGED[key]

    @cached_property
    def _handout(self) -> list[str]:
        return self.book.deck().handout

    def _answers(self, digest: str) -> dict[str, list[object]]:
        work, questions = self.book.work_by_digest(digest), self.outline.questions
        try:
            cells = read_cells(work.notebook, work.name)
            saved = work.saved_cells()
        except Unreadable:
            return {}
        shown = {place: _shown(raw) for place, raw in enumerate(saved)}
        starts = {each: start for each in questions if (start := asking_cell(cells, each)) is not None}
        answers: dict[str, list[object]] = {}
        for question, start in starts.items():
            near = answer_cells(cells, question, questions, self._handout)
            # An answer may run on under headings of its own, so all prose up to the next question counts.
            end = min((other for other in starts.values() if other > start), default=len(cells))
            places = [place for place in range(start, end) if place in near or cells[place].kind != "code"]
            answers[question.id] = [(cells[place].source.strip(), shown.get(place)) for place in places]
        return answers


def _shown(cell: dict[str, object]) -> list[object]:
    """A cell's pictures and outputs, without the counts and metadata that every run changes."""
    outputs = cell.get("outputs")
    parts = [each for each in outputs if isinstance(each, dict)] if isinstance(outputs, list) else []
    return [cell.get("attachments") or None, *((each.get("text"), each.get("data")) for each in parts)]
