"""Comparing a graded class with itself, with the solution and with earlier terms."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from deltagrade.core.results import Submission
from deltagrade.errors import InputError
from deltagrade.gradebook import Gradebook
from deltagrade.notebook.reading import Unreadable, read_cells
from deltagrade.reporting.similarity import tokens
from deltagrade.reporting.similarity.evidence import Passage, passages
from deltagrade.reporting.similarity.pairing import Behaviour, Match, Pairing
from deltagrade.reporting.similarity.rarity import OwnCode, among

MOST_WITH_PASSAGES = 200


@dataclass(frozen=True)
class Author:
    """Whose code is compared: a student of this term or an earlier one, or the solution."""

    student: str
    """Empty for the solution."""
    name: str = ""
    term: str = ""
    """The results folder, for a student of an earlier term."""

    @property
    def label(self) -> str:
        if not self.student:
            return "the solution"
        label = f"{self.student} ({self.name})" if self.name else self.student
        return f"{label} in {self.term}" if self.term else label


@dataclass(frozen=True)
class Pair:
    """Two authors whose code is unusually alike, with the evidence."""

    first: Author
    second: Author
    evidence: float
    """In nats: each one makes a coincidence about 2.7 times less likely."""
    share: float
    comments: int
    same_failures: list[str]
    """Functions that go wrong in the same rare way."""
    passages: list[Passage] = field(default_factory=list)

    @property
    def summary(self) -> str:
        parts = [f"{self.share:.0%} of the distinctive code is shared"]
        if self.comments:
            parts.append(f"{self.comments} rare {'comments' if self.comments > 1 else 'comment'} in common")
        if self.same_failures:
            parts.append(f"the same rare wrong results from {', '.join(self.same_failures)}")
        return "; ".join(parts)


@dataclass(frozen=True)
class Comparison:
    """The outcome of `similar`."""

    assignment: str
    compared: int
    like_solution: int
    """How many have all of the solution's code, whether or not that is unusual."""
    pairs: list[Pair]
    format: int = 1


def similar(results: str | Path, earlier: Iterable[str | Path] = ()) -> Comparison:
    """The pairs that stand out, most similar first."""
    here = Path(results).resolve()
    terms = {Path(folder).resolve(): str(folder) for folder in earlier}
    if here in terms:
        raise InputError(f"{results} is this term's results, so it cannot be an earlier term's too.")
    with ExitStack() as stack:
        books = {term: stack.enter_context(Gradebook.open(term or results)) for term in ("", *terms.values())}
        return _Class(books).compare()


class _Class:
    def __init__(self, books: dict[str, Gradebook]) -> None:
        decks = [book.deck() for book in books.values()]
        self._books, self._solution = books, decks[0].solution
        given = [cell for deck in decks for cell in deck.handout]
        self._given = {source for cell in given for source in tokens.split(cell)}
        handout = OwnCode.of([piece for cell in given for piece in tokens.pieces([cell])])
        self._authors, self._texts = [Author("")], [OwnCode.of(self._pieces(Author("")), handout)]
        behaviours: list[set[Behaviour]] = [set()]
        for term, book in books.items():
            failures = {each.student: _behaviours(each) for each in book.submissions()}
            for student in book.students():
                if student.submitter == student.id and student.source:
                    author = Author(student.id, student.name, term)
                    text = OwnCode.of(self._pieces(author), handout)
                    if text.piece.size:  # Untouched handouts would make the class look larger than it is.
                        self._authors.append(author)
                        self._texts.append(text)
                        behaviours.append(failures[student.id])
        self._pairing = Pairing(self._texts, behaviours)
        self._present = [at for at, author in enumerate(self._authors) if author.student and not author.term]

    def compare(self) -> Comparison:
        matches = [match for match in self._matches() if match]
        matches.sort(key=lambda match: (-round(match.evidence, 3), match.first, match.second))
        pairs = [self._pair(match, rank < MOST_WITH_PASSAGES) for rank, match in enumerate(matches)]
        solution = self._texts[0].runs[0]
        having_all = [at for at in self._present if among(solution, self._texts[at].runs[0]).all()]
        alike = len(having_all) if len(solution) else 0
        return Comparison(self._books[""].outline().assignment, len(self._present), alike, pairs)

    def _matches(self) -> Iterator[Match | None]:
        count, everyone = len(self._present), len(self._authors) - 1
        group = {student: number for number, team in enumerate(self._books[""].groups()) for student in team}
        for at in self._present:
            yield self._pairing.match(at, 0, count)
        for first, second in self._pairing.candidates():
            one, other = self._authors[first], self._authors[second]
            partners = not other.term and group.get(one.student, -1) == group.get(other.student)
            # This term's students come first, after the solution.
            if one.student and not one.term and not partners:
                yield self._pairing.match(first, second, count * (everyone - (count + 1) / 2))

    def _pair(self, match: Match, shown: bool) -> Pair:
        first, second = self._authors[match.first], self._authors[match.second]
        functions = sorted(function for function, _, _ in match.behaviours)
        evidence, share = round(match.evidence, 1), round(match.share, 2)
        pair = Pair(first, second, evidence, share, len(match.comments), functions)
        if shown:
            strengths, _ = self._pairing.shared(match.first, match.second)
            texts = self._texts[match.first], self._texts[match.second]
            sides = self._pieces(first), self._pieces(second)
            pair.passages.extend(passages(*sides, texts, strengths, match.comments, functions))
        return pair

    def _pieces(self, author: Author) -> list[tokens.Piece]:
        sources = (source for cell in self._code(author) for source in tokens.split(cell))
        return tokens.pieces(source for source in sources if source not in self._given)

    def _code(self, author: Author) -> Iterator[str]:
        if not author.student:
            yield self._solution
            return
        work = self._books[author.term].work(author.student)
        modules = {name: content for name, content in work.files.items() if name.endswith(".py")}
        for name, content in {work.name: work.notebook, **modules}.items():
            with suppress(Unreadable):
                yield from (cell.source for cell in read_cells(content, name) if cell.kind == "code")


def _behaviours(submission: Submission) -> set[Behaviour]:
    """One for each function that is wrong in itself, since its checks all see the same fault."""
    failures = defaultdict(list)
    for check in submission.checks:
        if check.behaviour and not check.fix_first:
            failures[check.function].append(check)
    return {
        (function, any(check.mistake for check in checks), tuple(str(check.behaviour) for check in checks))
        for function, checks in failures.items()
    }
