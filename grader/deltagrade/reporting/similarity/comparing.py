"""Comparing a graded class with itself, with the solution and with earlier terms."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from deltagrade.core.deck import Deck
from deltagrade.core.results import Submission
from deltagrade.errors import InputError
from deltagrade.gradebook import Gradebook
from deltagrade.notebook.definitions import defined_name
from deltagrade.notebook.reading import Unreadable, read_cells
from deltagrade.reporting.similarity import tokens
from deltagrade.reporting.similarity.evidence import Passage, passages
from deltagrade.reporting.similarity.pairing import Behaviour, Match, Pairing
from deltagrade.reporting.similarity.rarity import OwnCode, among

MOST_WITH_PASSAGES = 200
MOST_OF_A_SCRIPT = 0.8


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
class WrongValue:
    """A call on which two students' function gives the same wrong result."""

    function: str
    call: str
    problem: str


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
    more_passages: int = 0
    """How many more there are than `passages` has."""
    wrong_values: list[WrongValue] = field(default_factory=list)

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
    """How many have the solution's code, whether or not that is unusual."""
    pairs: list[Pair]
    with_solution: list[Author] = field(default_factory=list)
    """Who they are."""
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
        self._books, self._solution = books, _solution_cells(decks[0])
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
        having = [self._authors[at] for at in self._with_solution()]
        return Comparison(
            self._books[""].outline().assignment, len(self._present), len(having), pairs, having
        )

    def _with_solution(self) -> list[int]:
        """Its functions and classes count in whole. Loose statements differ a little where cells were divided."""
        pieces, solution = self._pieces(Author("")), self._texts[0]
        defined = np.array([bool(defined_name(piece.source)) for piece in pieces], bool)[solution.piece]
        runs, least = (
            (solution.runs[0][defined], 1.0) if defined.any() else (solution.runs[0], MOST_OF_A_SCRIPT)
        )
        return [
            at for at in self._present if len(runs) and among(runs, self._texts[at].runs[0]).mean() >= least
        ]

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
        if not shown:
            return pair
        strengths, _ = self._pairing.shared(match.first, match.second)
        texts = self._texts[match.first], self._texts[match.second]
        found, more = passages(
            self._pieces(first), self._pieces(second), texts, strengths, match.comments, functions
        )
        checks = self._books[""].submission(first.student).checks if functions else []
        examples = {
            each.function: each.example for each in reversed(checks) if each.behaviour and each.example
        }
        values = [
            WrongValue(name, each.call, each.problem) for name in functions if (each := examples.get(name))
        ]
        return replace(pair, passages=found, more_passages=more, wrong_values=values)

    def _pieces(self, author: Author) -> list[tokens.Piece]:
        sources = (source for cell in self._code(author) for source in tokens.split(cell))
        return tokens.pieces(source for source in sources if source not in self._given)

    def _code(self, author: Author) -> Iterator[str]:
        if not author.student:
            yield from self._solution
            return
        work = self._books[author.term].work(author.student)
        modules = {name: content for name, content in work.files.items() if name.endswith(".py")}
        for name, content in {work.name: work.notebook, **modules}.items():
            with suppress(Unreadable):
                yield from (cell.source for cell in read_cells(content, name) if cell.kind == "code")


def _solution_cells(deck: Deck) -> list[str]:
    """A deck keeps the master's code as one text. A cell begins where one of the handout's does."""
    firsts = {line for cell in deck.handout if (line := cell.lstrip("\n").partition("\n")[0])}
    cells: list[list[str]] = [[]]
    for paragraph in deck.solution.split("\n\n"):
        if paragraph.lstrip("\n").partition("\n")[0] in firsts:
            cells.append([])
        cells[-1].append(paragraph)
    return ["\n\n".join(cell) for cell in cells]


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
