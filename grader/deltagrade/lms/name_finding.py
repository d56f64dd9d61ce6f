"""Finding people's names, ids and addresses in text, however they are spelled."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise, permutations

from deltagrade.lms.people import Person, id_key, name_words, without_umlauts
from deltagrade.lms.versions import is_about_work

Span = tuple[int, int]

_MOST_WORDS = 5
_WORD = re.compile(r"(?:[^\W\d_][\u0300-\u036f]*)+(?:['’](?!s\b)[^\W\d_]+)?|\d+")
_GAP = re.compile(r"[ \xa0_.,+-]{0,3}")
# With its ending, because `X@w.T` is a product.
_EMAIL = (
    r"(?<![\w.+-])[\w.+-]{2,64}@(?:[\w-]{1,63}\.){1,6}(?:com|edu|org|net|gov|example|[a-z]{2})\b(?![(\[])"
)
_HOME = r"""(?:(?<=/home/)|(?<=[/\\]Users[/\\])|(?<=\\Users\\\\))[^/\\\n'"]{1,40}(?=[/\\])"""
_ADDRESS = re.compile(f"{_EMAIL}|{_HOME}", re.IGNORECASE)
_LABEL = (
    r"(?:(?:student|full|first|last|family|group|team)(?:'s)? )?(?:names?|members)|authors?|students?|partners?|"
    r"(?:submitted|written) by|(?:student|matric\w*|candidate|roll) (?:id|number|no)|s?id|login|username|e-?mail"
)
# A label in lower case may be a parameter's, unless it is in a comment. pandas prints `Name: x, dtype: int64`.
_LABELLED = re.compile(
    rf"(?:^[ \t*_>|-]{{0,8}}(?=[A-Z])|#[ *]{{0,3}})(?i:{_LABEL})[ *_.]{{0,3}}:[ \t*_]{{0,8}}"
    r"(?![^\n]{0,200}dtype)([^\n]{1,120})",
    re.MULTILINE,
)
_STROKES = str.maketrans("øłđı", "oldi")
_DETERMINER = re.compile(r"\b(?:the|a|an|its|my|our|this|each)\s+\Z", re.IGNORECASE)


class NameFinder:
    """Finds full names, ids, logins and capitalised parts of names. `ordinary` has words that name nobody."""

    def __init__(
        self, people: Iterable[Person], ordinary: Collection[str] = (), *, parts: bool = True
    ) -> None:
        self.ordinary = ordinary
        self.wholes: set[str] = set()
        """Full names and ids, with their words run together."""
        self.rotated: set[str] = set()
        """For a name that came run together, each place at which it might have been surname first."""
        self.parts: set[str] = set()
        self.unspaced: set[str] = set()
        """Names in scripts that put no spaces between words."""
        for person in people:
            for text in (*person.names, *person.ids_and_logins()):
                for spelling in {text, without_umlauts(text)}:
                    self._add(spelling)
        if not parts:
            self.parts.clear()

    def _add(self, text: str) -> None:
        words = [_key(word) for word in name_words(text) if not is_about_work(word)]
        if "@" in text or not words:
            return
        if (number := id_key(text)).isdecimal():
            self.wholes.add(number)
        orders = (
            permutations(words)
            if len(words) <= 3
            else (words, words[1:] + words[:1], words[-1:] + words[:-1])
        )
        self.wholes.update(map("".join, orders))
        self.wholes.update(map("".join, permutations(words[:_MOST_WORDS], 2)))
        if len(words) == 1 and words[0].isalpha() and len(run := words[0]) <= 40:
            self.rotated.update(run[place:] + run[:place] for place in range(2, len(run) - 1))
        self.parts.update(word for word in words if len(word) > 1 and word.isalpha())
        if all("\u3040" <= letter <= "\ud7af" for letter in "".join(text.split())):
            self.unspaced.add("".join(text.split()))

    def spans(self, text: str) -> list[Span]:
        """Where the text names any of these people. The spans may overlap."""
        words = list(_WORD.finditer(text))
        found = [(run[0].start(), run[-1].end()) for run in self._runs(text, words)]
        found += [word.span() for word in words if self._is_name(text, word)]
        if not text.isascii():
            for name in (name for name in self.unspaced if len(name) > 1 and name in text):
                found += [match.span() for match in re.finditer(re.escape(name), text)]
        return found

    def _runs(self, text: str, words: list[re.Match[str]]) -> Iterator[list[re.Match[str]]]:
        """The runs of several words that spell a whole name or id."""
        keys = [_key(word[0]) for word in words]
        for start, joined in enumerate(keys):
            for end in range(start + 1, min(len(words), start + _MOST_WORDS)):
                joined += keys[end]
                if joined not in self.wholes and joined not in self.rotated:
                    continue
                run = words[start : end + 1]
                gaps = [text[a.end() : b.start()] for a, b in pairwise(run)]
                is_long = len(joined) > (3 if any(gaps) else 2) and not joined.isdecimal()
                if is_long and all(map(_GAP.fullmatch, gaps)):
                    yield run

    def _is_name(self, text: str, word: re.Match[str]) -> bool:
        key = _key(word[0])
        if key.isdecimal():
            return len(key) > 4 and self._is_number(text, word)
        if self._is_ordinary(key):
            return False
        if key in self.parts and word[0].istitle():
            return True
        return len(key) > 4 and (key in self.wholes or key in self.rotated)

    def _is_number(self, text: str, word: re.Match[str]) -> bool:
        """A round number, or a part of a fraction, is likelier a result than someone's id."""
        around = text[max(0, word.start() - 1) : word.start()], text[word.end() : word.end() + 2]
        is_fraction = around[0] == "." or re.fullmatch(r"[./]\d", around[1])
        is_round = len(word[0].rstrip("0")) < 2
        is_id = word[0] in self.wholes or id_key(word[0]) in self.wholes
        return is_id and not is_fraction and not is_round

    def _is_ordinary(self, key: str) -> bool:
        return key in _ordinary_words() or key in self.ordinary


class AuthorFinder(NameFinder):
    """For a few people's own work, where even a part of a name, or any address, is likely to be theirs."""

    def __init__(self, people: Collection[Person], work: str = "", ordinary: Collection[str] = ()) -> None:
        super().__init__(people, ordinary)
        for person in people:
            for words in (words for name in person.names if len(words := name_words(name)) > 1):
                self.wholes |= {words[0][0] + words[-1], words[-1][0] + words[0]}  # As logins are made.
        self.run_together = {part for part in self.parts if self.rotated and len(part) > 4}
        # The work shows where a name that came run together divides.
        for run in list(self._runs(work, list(_WORD.finditer(work)))):
            self.parts.update(_key(word[0]) for word in run if len(word[0]) > 1 and word[0].isalpha())
        values = (re.split(r"\w+:", match[1])[0] for match in _LABELLED.finditer(work))
        self.labelled = {_key(word) for value in values for word in _WORD.findall(value) if word.istitle()}

    def spans(self, text: str) -> list[Span]:
        """Also every email address, home folder, and value of a label such as `Name:`."""
        labelled = [match.span(1) for match in _LABELLED.finditer(text) if len(match[1].split()) <= 12]
        return [*super().spans(text), *labelled, *(match.span() for match in _ADDRESS.finditer(text))]

    def _is_name(self, text: str, word: re.Match[str]) -> bool:
        key, capitalised = _key(word[0]), word[0][0].isupper()
        if key.isdecimal():
            return len(key) > 2 and self._is_number(text, word)
        if self._is_ordinary(key):
            return key in self.parts and word[0].istitle() and _is_used_as_a_name(text, word)
        if key in self.parts or key in self.wholes or (len(key) > 4 and key in self.rotated):
            return capitalised or len(key) > 2
        is_an_end = len(key) > 2 and any(
            run.startswith(key) or run.endswith(key) for run in self.run_together
        )
        return capitalised and (is_an_end or (len(key) > 1 and key in self.labelled))


def merged_spans(text: str, spans: Iterable[Span]) -> list[Span]:
    """In order, with those that overlap or nearly touch joined."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and not text[joined[-1][1] : start].strip(" _-"):
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def replace_spans(text: str, spans: Iterable[Span], replacement: Callable[[int], str]) -> str:
    """The text with something else in each place. `replacement` is given the place's number, from 1."""
    parts, position = [], 0
    for number, (start, end) in enumerate(merged_spans(text, spans), 1):
        parts += [text[position:start], replacement(number)]
        position = end
    return "".join([*parts, text[position:]])


def words_of(text: str) -> set[str]:
    """The words of a text, in the form that `ordinary` takes."""
    return set(map(_key, _WORD.findall(text)))


def _is_used_as_a_name(text: str, word: re.Match[str]) -> bool:
    """`Well done, Will` and `Will, see me`, but not `Will it converge?` or `the Max error`."""
    before, after = text[max(0, word.start() - 12) : word.start()], text[word.end() : word.end() + 3]
    if after.startswith(("(", "_")) or _DETERMINER.search(before):
        return False
    if re.match(r"[,.!?;]|['’]s| ?\n| ?\Z", after):
        return True
    return bool(re.search(r"\w \Z", before))


@lru_cache(maxsize=2**14)
def _key(word: str) -> str:
    return (
        word.lower() if word.isascii() and word.isalnum() else "".join(name_words(word)).translate(_STROKES)
    )


@cache
def _ordinary_words() -> frozenset[str]:
    """English words that are also names, or that a name which is run together may begin or end with."""
    return frozenset((files("deltagrade.lms") / "ordinary_words.txt").read_text(encoding="utf-8").split())
