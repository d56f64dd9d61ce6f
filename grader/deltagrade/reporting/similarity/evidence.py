"""Two submissions' matching pieces, side by side, with the shared lines marked."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from deltagrade.notebook.definitions import defined_name
from deltagrade.reporting.similarity.rarity import OwnCode, among
from deltagrade.reporting.similarity.tokens import LONG, Array, Piece

MOST_PASSAGES = 8
MOST_LINES = 80
LONGEST_LINE = 300


class PassageLine(NamedTuple):
    """A line of code, and whether the other submission has it too."""

    text: str
    shared: bool


@dataclass(frozen=True)
class Passage:
    """A piece of one submission, beside its counterpart in the other."""

    first: list[PassageLine]
    second: list[PassageLine]


def passages(
    first: Sequence[Piece],
    second: Sequence[Piece],
    texts: tuple[OwnCode, OwnCode],
    strengths: Array,
    comments: Collection[int],
    functions: Collection[str],
) -> tuple[list[Passage], int]:
    """The strongest, and how many more there are.

    Pieces with one of these comments, or that define these functions, are shown too.
    """
    common = np.intersect1d(texts[0].runs[0], texts[1].runs[0])

    def signs(piece: Piece) -> set[object]:
        defined = {defined_name(piece.source)}.intersection(functions)
        return {*defined, *(comment for comment in piece.comments if comment in comments)}

    def strength(place: int) -> float:
        return (strengths[place] if place < len(strengths) else 0.0) + 5.0 * len(signs(first[place]))

    def counterpart(piece: Piece) -> Piece:
        own, its = np.intersect1d(piece.runs[0], common), signs(piece)
        return max(second, key=lambda other: (len(its & signs(other)), among(other.runs[0], own).sum()))

    places = sorted(
        (place for place in range(len(first)) if second and strength(place) > 1), key=strength, reverse=True
    )
    shown = [
        Passage(_lines(first[place], common, comments), _lines(counterpart(first[place]), common, comments))
        for place in places[:MOST_PASSAGES]
    ]
    return shown, len(places) - len(shown)


def _lines(piece: Piece, common: Array, comments: Collection[int]) -> list[PassageLine]:
    lines = piece.source.split("\n")
    shared = {line for comment, line in piece.comments.items() if comment in comments}
    if len(piece.lines):
        # A run covers the tokens that lead up to its last.
        covered = np.convolve(among(piece.runs[0], common), np.ones(LONG))[LONG - 1 :] > 0
        shared.update(np.flatnonzero(np.bincount(piece.lines, covered - 0.7) > 0).tolist())
    start = max(0, min(shared, default=0) - 5) if len(lines) > MOST_LINES else 0
    shown = enumerate(lines[start : start + MOST_LINES], start)
    kept = [PassageLine(_cut(text), at in shared) for at, text in shown]
    return [*_left_out(start), *kept, *_left_out(len(lines) - start - len(kept))]


def _cut(text: str) -> str:
    more = len(text) - LONGEST_LINE
    return f"{text[:LONGEST_LINE]} … {more:,} more characters" if more > 0 else text


def _left_out(count: int) -> list[PassageLine]:
    return (
        [PassageLine(f"… {count:,} more {'lines' if count > 1 else 'line'} not shown", False)]
        if count
        else []
    )
