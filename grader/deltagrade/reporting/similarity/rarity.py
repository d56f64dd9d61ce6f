"""How surprising each part of a submission is, in nats, given what everyone else wrote.

A token that most students write after the same beginning weighs nothing, so an idiom counts as one choice
however long it is, and a choice that one student in n makes weighs log n.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deltagrade.reporting.similarity.tokens import Array, Piece

NOVEL = 0.5
"""The weight of a token that follows something nobody else wrote."""
FULL_CLASS = 30
LARGEST_RING = 0.1
"""Identical submissions are counted as two, lest copies make their code look common, up to this share."""


@dataclass
class OwnCode:
    """One submission's code, less the handout's."""

    runs: Array
    piece: Array
    """Which piece each token is in."""
    comments: set[int]

    @classmethod
    def of(cls, pieces: Sequence[Piece], handout: "OwnCode | None" = None) -> "OwnCode":
        runs = np.hstack([np.empty((4, 0), np.uint32), *(piece.runs for piece in pieces)])
        piece = np.repeat(np.arange(len(pieces), dtype=np.int32), [piece.runs.shape[1] for piece in pieces])
        comments = {comment for each in pieces for comment in each.comments}
        # Each run once, in order of hash, so that a repeated cell adds nothing.
        hashes, kept = np.unique(runs[0], return_index=True)
        if handout:
            kept, comments = kept[~among(hashes, handout.runs[0])], comments - handout.comments
        return cls(runs[:, kept], piece[kept], comments)


def among(values: Array, ordered: Array) -> Array:
    """For each value, whether the sorted array `ordered` holds it."""
    if not len(ordered):
        return np.zeros(len(values), bool)
    found: Array = ordered[np.minimum(ordered.searchsorted(values), len(ordered) - 1)] == values
    return found


def weigh(texts: Sequence[OwnCode]) -> list[Array]:
    """The weight of each token of each text, if one other text shares it."""
    voters = _voters(texts)
    long, before_long, short, before_short = (_Tally([text.runs[row] for text in voters]) for row in range(4))
    novel = NOVEL * confidence(len(texts))
    weights = []
    for text in texts:
        seen, short_seen = before_long.others(text.runs[1]), before_short.others(text.runs[3])
        by_long = np.log((seen + 1) / (long.others(text.runs[0]) + 1))
        by_short = np.log((short_seen + 1) / (short.others(text.runs[2]) + 1))
        weight = np.where(seen, by_long, np.where(short_seen, by_short, novel))
        weights.append(weight.clip(0).astype(np.float32))
    return weights


def confidence(everyone: int) -> float:
    """From 0 to 1, how far rarity can be trusted. In a small class even ordinary code is rare."""
    return min(1, everyone / FULL_CLASS)


def surprise(sharing: int, everyone: int) -> float:
    """How unlikely it is, in nats, that a second student has what `sharing` of them have."""
    return math.log(max(everyone - 1, 1) / max(sharing - 1, 1))


def _voters(texts: Sequence[OwnCode]) -> list[OwnCode]:
    keys = [hash(text.runs[0].tobytes()) for text in texts]
    sizes, counted = Counter(keys), Counter[int]()
    voters = []
    for key, text in zip(keys, texts, strict=True):
        counted[key] += 1
        if counted[key] <= 2 or sizes[key] > max(4, LARGEST_RING * len(texts)):
            voters.append(text)
    return voters


class _Tally:
    def __init__(self, rows: list[Array]) -> None:
        self._hashes, self._counts = np.unique(np.concatenate(list(map(np.unique, rows))), return_counts=True)

    def others(self, hashes: Array) -> Array:
        """How many texts have each, besides the two that are being compared."""
        counts: Array = self._counts[self._hashes.searchsorted(hashes)]
        return (counts - 2).clip(0)
