"""The ways in which courses and their tools mark what students must not see."""

import re
from dataclasses import dataclass
from typing import Literal

Part = Literal["solution", "silent solution", "hidden tests", "private"]
"""What marked text is. Only a `solution` leaves a stub behind, and `private` is for staff or for a tool."""


@dataclass(frozen=True)
class RegionStyle:
    """A pair of markers. Each pattern must match all of a remark's `words`."""

    part: Part
    begin: re.Pattern[str]
    end: re.Pattern[str]
    for_students: bool = False
    """The markers tell students where to write, so they stay, and may hold a template and no answer."""


def _pair(part: Part, subject: str, *, for_students: bool = False) -> RegionStyle:
    def marker(word: str, *others: str) -> re.Pattern[str]:
        label = "( (HERE|BLOCK|NO PROMPT|Q?[0-9]+[A-Z]?|[A-Z]))*"
        forms = [f"({word})( OF)? ?({subject})", f"({subject}) ?({word})S?", *others]
        return re.compile(f"({'|'.join(forms)}){label}")

    begin, end = (
        marker("BEGIN|BEGINNING|START", f"TAG ({subject})"),
        marker("END|STOP", f"ENDTAG ({subject})"),
    )
    return RegionStyle(part, begin, end, for_students)


_WHOSE = "((YOUR|MY|THE|STUDENT|STUDENTS|MODEL|SAMPLE|REFERENCE|HIDDEN|INSTRUCTOR|TEACHER|STAFF) )?"
_ANSWER = f"{_WHOSE}(SOLUTIONS?|SOLN?|ANSWERS?)( CODE| KEY)?"
_STAFF = "(INSTRUCTORS?|TEACHERS?|STAFF|GRADERS?)( ONLY| NOTES?)?"
_SCHEME = "MARK(ING)? ?SCHEME|RUBRIC"
_HIDDEN_TESTS = "(HIDDEN|PRIVATE|SECRET) ?TESTS?"

REGION_STYLES = (
    _pair("solution", _ANSWER),
    _pair(
        "solution",
        f"{_WHOSE}(CODE|CODING|IMPLEMENTATION)( HERE)?|TO ?DO|STUDENT|FILL IN|PROBLEM|EXERCISE|Q[0-9]+",
        for_students=True,
    ),
    _pair("solution", "STRIP"),
    _pair("hidden tests", _HIDDEN_TESTS),
    _pair("private", f"{_SCHEME}|{_STAFF}"),
    _pair("private", "IGNORE|HIDE|HIDDEN|REMOVE|PRIVATE|SECRET|PRUNE LINE"),
    _pair("private", "TEST CONFIG|PLUGIN"),
)

NBGRADER_MARKERS = [
    f"{end} {region}" for region in ("SOLUTION", "HIDDEN TESTS", "MARK SCHEME") for end in ("BEGIN", "END")
]
"""These count wherever they stand in a line, and must pair up."""

INVITATION = re.compile(
    "(TO ?DO )?((WRITE|PUT|ADD|INSERT|ENTER|TYPE) )?(YOUR (CODE|SOLUTION|ANSWER|IMPLEMENTATION)|CODE)"
    "( GOES)? (HERE|BELOW)|YOUR CODE"
)
"""Words that ask students to write. An end marker need not follow."""
TASK = re.compile("TO ?DO( .*)?|SOLUTION|ANSWER")
"""Words that begin a solution only if an end marker follows."""
BARE_END = re.compile("END( HERE)?")

LINE_STYLES: tuple[tuple[Part, re.Pattern[str]], ...] = (
    ("silent solution", re.compile(r"#+ ?SOLUTION NO PROMPT\b")),
    ("solution", re.compile(r"(?<=[^\s#])\s*#+ ?(SOLUTION|ANSWER|SOLN?|@solution)\b(?![\"'])")),
    ("private", re.compile(r"# ?(SEED|IGNORE|HIDDEN|BEGIN PROMPT|END PROMPT|prune-line)\s*$")),
    ("private", re.compile(r"^\s*#[#\s]*(HASHED\s+)?AUTOTEST\b")),
)
"""Comments that mark their own line of code."""

CELL_STYLES: tuple[tuple[Part, re.Pattern[str]], ...] = (
    (
        "solution",
        re.compile(f"(TITLE |TO REMOVE )?{_ANSWER}( CELL| ONLY|( (TO|FOR))?( [A-Z]+)?( Q?[0-9]+[A-Z]?)+)?"),
    ),
    ("solution", re.compile("TO REMOVE EXPLANATION|OTTER ASSIGN SOLUTION CELL")),
    ("hidden tests", re.compile(f"HIDDEN|{_HIDDEN_TESTS}( CELL)?( [0-9]+)?")),
    ("private", re.compile(f"{_SCHEME}|{_STAFF}|HIDE|IGNORE|PRIVATE|TO REMOVE|(REMOVE|PRUNE|DELETE) CELL")),
)
"""The words of a tag, or of a code cell's first comment, that mark the whole cell."""
PLAIN_WORD = re.compile(
    r"# ?(hidden|hide|ignore|private|instructor|teacher|staff|grader)s?\W*", re.IGNORECASE
)
"""Unless it is in capitals, such a first comment may be about the code, as for a hidden layer."""
TEST_CELL = re.compile("TEST|BEGIN TEST CONFIG")
DOUBTFUL_TAG = re.compile(
    r".*\b(SOL(N|UTIONS?)?|ANSWERS?|KEY|HID(E|DEN)|REMOVE|PRUNE|SECRET|TEACHER|INSTRUCTOR)\b.*"
)
HARMLESS_TAG = re.compile("(HIDE|REMOVE) (OUTPUTS?|STDERR|STDOUT)")

_LABEL = r"(?:(?:model|sample|correct|suggested) )?(?:solution|answer)"
_BOLD, _BOLD_END = r"(?:\*\*+|__|<strong>|<b>)", r"(?:\*\*+|__|</strong>|</b>)"
ANSWER_LABEL = re.compile(
    rf"[\s>]*(?:<\w+[^<>]*>\s*)?{_BOLD}\s*{_LABEL}\s*"
    # With no colon, a word in lower case shows a sentence, as in "**Answer** these questions".
    rf"(?:[:.]\s*{_BOLD_END}|{_BOLD_END}(?:[:.]|(?! +(?-i:[a-z]))))",
    re.IGNORECASE,
)
"""Bold words in Markdown that a written answer follows."""

_PLACEHOLDER = re.compile(
    r"^\s*(pass|return|raise NotImplemented.*)\s*$|(^|[=(,]|\breturn)\s*(\.\.\.|_{3,}|\?+)|(=|\breturn)\s*None\s*$"
)
_PROSE_PLACEHOLDER = re.compile(
    r"[\W_]*(((type|write|put|enter|insert) )?your (answer|solution|response)( goes)?( here)?"
    r"(, replacing this text)?|fill (this )?in|todo)?[\W_]*",
    re.IGNORECASE,
)


def words(remark: str) -> str:
    """A remark in capitals, without its decoration or asides. `<SOL>` is `TAG SOL`, and `</SOL>` `ENDTAG SOL`."""
    remark = re.sub(r"<(/?)([\w -]+)>", lambda tag: f" {'END' * len(tag[1])}TAG {tag[2]} ", remark[:400])
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"\([^()]*\)", " ", remark).upper()))


def remark_of(line: str, *, code: bool) -> str:
    """The part of a line where a marker may stand."""
    return line.partition("#")[2] if code else line


def code_of(line: str) -> str:
    """A line without its comment."""
    return line.partition("#")[0].strip()


def is_placeholder(line: str, *, code: bool) -> bool:
    """Whether a line is left for students to fill in."""
    if code:
        return bool(_PLACEHOLDER.search(code_of(line)))
    return bool(_PROSE_PLACEHOLDER.fullmatch(re.sub("<[^<>]*>", "", line)[:400]))
