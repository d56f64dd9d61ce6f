"""Where in a notebook a question is answered. Cell ids do not survive editors, so the words decide."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from deltagrade.gradebook.records import Question
from deltagrade.notebook.reading import Cell

_LIKELY = 0.45
_MOST_CELLS = 8
_LONGEST_QUESTION = 5000


def answer_cells(
    cells: Sequence[Cell], question: Question, questions: Sequence[Question], handout: Sequence[str]
) -> range:
    """From the cell that asks to the last before the handout resumes or a new part begins. May be empty."""
    start = asking_cell(cells, question)
    if start is None:
        return range(0)
    others = {asking_cell(cells, other) for other in questions}
    given = {source.strip() for source in handout if "YOUR ANSWER HERE" not in source}
    end = start + 1
    while end < min(len(cells), start + _MOST_CELLS) and end not in others:
        text = cells[end].source.strip()
        if cells[end].kind == "markdown" and (text in given or (end > start + 1 and text.startswith("#"))):
            break
        end += 1
    return range(start, end)


def asking_cell(cells: Sequence[Cell], question: Question) -> int | None:
    """The place of the cell that is most like the question, if any is like it."""
    scores = [
        _likeness(cell.source[:_LONGEST_QUESTION], cell.kind, question.id, question.prompt) for cell in cells
    ]
    return scores.index(max(scores)) if scores and max(scores) >= _LIKELY else None


@lru_cache(maxsize=2**12)  # Every notebook repeats the handout's cells.
def _likeness(text: str, kind: str, id: str, asked: str) -> float:
    """How much of the prompt the cell holds, with a bonus for the question's id in a heading or in bold."""
    if kind == "code" and not (text := "\n".join(re.findall("#.*", text))):
        return 0
    prompt, words = _words(asked), _words(text)
    shared = _share(set(prompt), set(words)) + _share(set(pairwise(prompt)), set(pairwise(words)))
    name = " ".join(_words(id))
    headings = re.findall(r"^ {0,3}(?:#.*|\*\*[^*\n]+)", text, re.MULTILINE)
    named = any(f" {name} " in f" {' '.join(_words(heading))} " for heading in headings)
    return shared / 2 + _LIKELY * named


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _share(wanted: set[str] | set[tuple[str, str]], found: set[str] | set[tuple[str, str]]) -> float:
    return len(wanted.intersection(found)) / len(wanted) if wanted else 0
