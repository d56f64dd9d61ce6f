"""Finding the pairs worth scoring without trying them all, and scoring them."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Generic, TypeVar

import numpy as np

from deltagrade.reporting.similarity.rarity import OwnCode, among, confidence, surprise, weigh
from deltagrade.reporting.similarity.tokens import Array, hashed

MARGIN = 13.0
"""Nats beyond what the luckiest pair would reach by chance, since a student's habits are not independent."""
SHORT_PIECE = 80
"""A piece of up to this many tokens can be matched by one coincidence, however odd it looks."""
PER_TOKEN, PER_FURTHER_TOKEN = 0.05, 0.25
ODD_FAILURE = 7.0
"""Added for wrong values that no known mistake explains, so that two such functions are enough."""
RARE = 12
"""The most students who can share something that points to a pair."""
CANDIDATES = 6
_BANDS, _ROWS = 12, 4
_SALTS = np.array([hashed(str(row)) | 1 for row in range(_BANDS * _ROWS)], np.uint32)

T = TypeVar("T", bound=Hashable)

Behaviour = tuple[str, bool, tuple[str, ...]]
"""A function, whether its mistake is a well-known one, and how it fails its checks."""


@dataclass(frozen=True)
class Match:
    """The scores of two submissions, which are given by their places in the list."""

    first: int
    second: int
    share: float
    """Of the weight of the lighter submission's code, how much the other has too."""
    comments: frozenset[int]
    behaviours: frozenset[Behaviour]
    evidence: float


class Pairing:
    """Finds and scores pairs among a class's submissions."""

    def __init__(self, texts: Sequence[OwnCode], behaviours: Sequence[set[Behaviour]]) -> None:
        self.texts, self.weights = texts, weigh(texts)
        self._comments = _Rare([text.comments for text in texts])
        self._behaviours = _Rare(behaviours)

    def candidates(self) -> set[tuple[int, int]]:
        """Each text with the few that share most of its rare tokens or its sketches, and all rarer ties."""
        pairs = {*self._comments.pairs(), *self._behaviours.pairs()}
        rare = [text.runs[0][weights > 1] for text, weights in zip(self.texts, self.weights, strict=True)]
        pairs.update(_nearest(rare, RARE))
        pairs.update(_nearest(list(map(_sketch, self.texts, self.weights)), len(self.texts)))
        return pairs

    def match(self, first: int, second: int, pairs: float) -> Match | None:
        """Scores a pair. None unless it stands out from chance among `pairs` pairs."""
        (there, first_share), (back, second_share) = self.shared(first, second), self.shared(second, first)
        code = float(min(there.sum(), back.sum()))
        comments, behaviours = self._comments.shared(first, second), self._behaviours.shared(first, second)
        # Many students make a well-known mistake unaided, and comments may come from slides or books.
        failing = sum(
            weight / 2 if known else weight + ODD_FAILURE * confidence(len(self.texts))
            for (_, known, _), weight in behaviours.items()
        )
        evidence = code + failing + sum(comments.values()) / 2
        if evidence < math.log(max(pairs, 1)) + MARGIN:
            return None
        share = max(first_share, second_share)
        return Match(first, second, share, frozenset(comments), frozenset(behaviours), evidence)

    def shared(self, own: int, other: int) -> tuple[Array, float]:
        """The evidence in each piece of one text, and the share of its weight that the other has."""
        text, weights = self.texts[own], self.weights[own]
        common = among(text.runs[0], self.texts[other].runs[0])
        # What differs within a piece counts against what agrees.
        balance = np.bincount(text.piece, np.where(common, weights, -weights))
        length = np.bincount(text.piece, common)
        further = (length - SHORT_PIECE).clip(0)
        most = math.log(len(self.texts)) + PER_TOKEN * length + PER_FURTHER_TOKEN * further
        return balance.clip(0, most), float(weights[common].sum() / max(weights.sum(), 1e-9))


class _Rare(Generic[T]):
    """Things that only a few submissions have."""

    def __init__(self, things: Sequence[set[T]]) -> None:
        counts = Counter(thing for own in things for thing in own)
        most = min(RARE, max(2, len(things) // 10))
        self._weights = {thing: surprise(n, len(things)) for thing, n in counts.items() if 2 <= n <= most}
        self._things = [{thing for thing in own if thing in self._weights} for own in things]

    def pairs(self) -> Iterator[tuple[int, int]]:
        holders: defaultdict[T, list[int]] = defaultdict(list)
        for index, own in enumerate(self._things):
            for thing in own:
                holders[thing].append(index)
        for group in set(map(tuple, holders.values())):
            yield from combinations(group, 2)

    def shared(self, first: int, second: int) -> dict[T, float]:
        return {thing: self._weights[thing] for thing in self._things[first] & self._things[second]}


def _sketch(text: OwnCode, weights: Array) -> Array:
    """Weighted MinHash in bands, which finds copies that are made wholly of common parts."""
    hashes, weights = text.runs[0][weights > 0], weights[weights > 0]
    if not len(hashes):
        return np.empty(0, np.uint32)
    uniform = (hashes * _SALTS[:, None] + 1.0) / 2**32
    chosen = hashes[np.argmin(-np.log(uniform) / weights, axis=1)] * _SALTS
    bands: Array = chosen.reshape(_BANDS, _ROWS).sum(axis=1, dtype=np.uint32)
    return bands


def _nearest(keys: list[Array], most_holders: int) -> Iterable[tuple[int, int]]:
    """For each list of keys, the others that share the most, among keys with few enough holders."""
    owners = np.repeat(np.arange(len(keys)), [len(own) for own in keys])
    _, key, holders = np.unique(np.concatenate(keys), return_inverse=True, return_counts=True)
    order = np.argsort(key, kind="stable")
    order = order[holders[key[order]] <= most_holders]
    key, owners = key[order], owners[order]
    # Only neighbours in a key's list of holders are paired, so the work is linear however long it is.
    ties = [
        (owners[:-step] * len(keys) + owners[step:])[key[:-step] == key[step:]] for step in range(1, RARE)
    ]
    codes, votes = np.unique(np.concatenate(ties), return_counts=True)
    pairs = np.column_stack(np.divmod(codes[np.argsort(-votes, kind="stable")], len(keys)))
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    by_owner = np.argsort(pairs.ravel(), kind="stable")
    ends = pairs.ravel()[by_owner]
    best = by_owner[np.arange(len(ends)) - ends.searchsorted(ends) < CANDIDATES] // 2
    return ((first, second) for first, second in pairs[best].tolist())
