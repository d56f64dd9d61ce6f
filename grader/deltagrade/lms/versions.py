"""Telling one student's versions of a notebook from several students' notebooks, by their names."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import cache

_WORD = re.compile(r"[^\s\d_/.,+()\[\]-]+\d*|\d+")
_SEPARATORS = " _.,+()[]-"
_WORD_AND_GAP = re.compile(rf"({_WORD.pattern})[{re.escape(_SEPARATORS)}]*")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
# Eight digits alone may be a student's number, so a date needs separators or a time.
_TIME = r"[T _-]\d\d[\d_.:-]+"
_DATE = re.compile(rf"(?<!\d)20\d\d(?:([-_.])[01]\d\1[0-3]\d(?:{_TIME})?|[01]\d[0-3]\d{_TIME})(?!\d)")
_VERSION_NUMBER = re.compile(
    r"\(\d\d?\)|(?<![^\W_])(?:v|ver|version|rev|copy|draft|final|attempt|try|part)[ _.-]*\d\d?(?:\.\d)?(?!\d)",
    re.IGNORECASE,
)
_WORK = (
    r"hw|homework|lab|ps|pset|problems?|set|assign(ment)?|ex(ercises?)?|task|project|part|q|question|week|"
    r"notebooks?|nb|code|src|main|(my)?work|my|mine|answers?|solutions?|solved|submissions?|submit(ted)?|"
    r"report|rule|learning|delta"
)
_VERSION = re.compile(
    r"(v|ver|version|rev|revised|copy|of|the|and|with|old(er)?|new(er|est)?|draft|backup|bak|scratch|untitled|"
    r"checkpoint|template|handout|starter|blank|original|orig|final|(un|bug)?fix(ed)?|corrected|updated?|"
    r"edited|clean|complete(d)?|finished|done|latest|last|first|second|third|attempt|try|test(ing)?|te?mp|wip|"
    r"working|broken|good|bad|right|wrong|best|better|worse|real|late|resubmission|experiments?|colab|export)\d*"
)
_PLAIN_VERSION = re.compile(r"v\d\d?|(final|version|revised|fixed|corrected|updated|resubmission|late)\d?")


def is_about_work(word: str) -> bool:
    """Whether a word, such as `hw3`, names a piece of work and so not a person."""
    return bool(_words_for_work().fullmatch(word.casefold()))


def is_about_version(word: str) -> bool:
    """Whether a word, such as `final` or `v2`, says which version of some work this is, and is nobody's name."""
    return bool(_PLAIN_VERSION.fullmatch(word.casefold()))


@cache
def _words_for_work() -> re.Pattern[str]:
    """The usual words, and those in the names of the shipped assignments with their longer forms."""
    from deltagrade.assignment.loading import shipped_names

    shipped = "|".join(word for name in shipped_names() for word in name.split("-") if word.isalpha())
    return re.compile(rf"({_WORK}|({shipped})(ian|agation)?)\d*")


def words_in(name: str) -> set[str]:
    """The words and numbers of a file's name in folded case, without its dates."""
    return set(map(_folded, _WORD.findall(_spaced(name))))


def could_be_several_people(stems: Iterable[str], common: Collection[str] = ()) -> bool:
    """Whether paths without their suffixes differ in more than what marks a version, such as `v2` or `final`.

    `common` has other words that name nobody, in folded case. A bare number may be a student's.
    """
    stems = list(stems)
    common = {*common, *(word for word in _shared_words(stems) if word.isdecimal() or is_about_work(word))}
    owners = {tuple(filter(None, (_owner(part, common) for part in stem.split("/")))) for stem in stems}
    return len(owners - {()}) > 1


def _owner(name: str, common: Collection[str]) -> str:
    """The part of a name that could say whose work it is, exactly as it is spelled."""
    spaced = _spaced(name)
    if not any(_is_common(word, common) for word in _WORD.findall(spaced)):
        return spaced.strip(_SEPARATORS)  # `ann (1)` may be a second Ann, and `1` a student's number.

    unnumbered = _VERSION_NUMBER.sub(" ", spaced)
    kept = _WORD_AND_GAP.sub(lambda match: "" if _is_common(match[1], common) else match[0], unnumbered)
    return kept.strip(_SEPARATORS)


def _shared_words(stems: list[str]) -> set[str]:
    return set.intersection(*map(words_in, stems)) if stems else set()


def _is_common(word: str, common: Collection[str]) -> bool:
    folded = _folded(word)
    if re.search(r"\d{3}|0\d", word):  # Numbered as students are.
        return folded in common
    return folded in common or is_about_work(word) or bool(_VERSION.fullmatch(folded))


def _spaced(name: str) -> str:
    return _CAMEL_CASE.sub(" ", _DATE.sub(" ", name))


def _folded(word: str) -> str:
    return unicodedata.normalize("NFC", word).casefold()
