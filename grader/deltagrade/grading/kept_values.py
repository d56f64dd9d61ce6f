"""Where in a student's notebook to save a value that a later cell changes."""

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

from deltagrade.core.calling.demonstrations import is_demonstration
from deltagrade.core.deck import Deck, keeping, read_alias
from deltagrade.notebook.reading import Cell

TELLING_LINE = 10
"""A shorter line of the handout could be anybody's."""


def keeping_cells(deck: Deck, cells: Sequence[Cell]) -> list[tuple[int, str]]:
    """For each of the deck's kept values, the number of the cell before which to save it, and the code.

    Students add and delete cells, so each is recognised by the lines that only one cell of the handout has.
    """
    if not deck.kept:
        return []
    handout = [set(map(str.strip, source.split("\n"))) for source in deck.handout]
    counts = Counter(line for lines in handout for line in lines)
    origin = {
        line: number
        for number, lines in enumerate(handout, 1)
        for line in lines
        if counts[line] == 1 and len(line) >= TELLING_LINE
    }
    whole = {
        source.strip(): number
        for number, source in enumerate(deck.handout, 1)
        if deck.handout.count(source) == 1
    }
    places = []
    for cell in cells:
        votes = Counter(origin[line] for line in map(str.strip, cell.source.split("\n")) if line in origin)
        places.append(votes.most_common(1)[0][0] if votes else whole.get(_unlabelled(cell.source) or "\0", 0))
    # An answer may repeat a line of some other cell, so only what keeps the handout's order counts.
    blocks = SequenceMatcher(None, places, range(1, len(handout) + 1), autojunk=False).get_matching_blocks()
    in_order = {start + n for start, _, size in blocks for n in range(size)}
    places = [place if n in in_order else 0 for n, place in enumerate(places)]
    return [
        (_place_before(read_alias(alias)[1], places), keeping(alias)) for alias in dict.fromkeys(deck.kept)
    ]


def _unlabelled(source: str) -> str:
    return (source.partition("\n")[2] if is_demonstration(source) else source).strip()


def _place_before(changed_in: int, places: list[int]) -> int:
    """`places` gives the handout's cell that each of the student's cells comes from, or 0."""
    earlier = [number for number, place in enumerate(places, 1) if 0 < place < changed_in]
    last = earlier[-1] if earlier else 0
    if last and places[last - 1] == changed_in - 1 and changed_in not in places:
        return last + 1
    return next(
        (number for number, place in enumerate(places, 1) if number > last and place), len(places) + 1
    )
