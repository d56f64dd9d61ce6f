"""The paths that a notebook's text or a module names, and what it does with each."""

import html
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote

from deltagrade.notebook.marker_styles import code_of

Use = Literal["shows", "links", "reads", "writes", "runs", "names"]

_TARGET = r"""\s*(?:<([^<>\n]+)>|((?:[^()"\n]|\([^()\n]*\))+?))\s*(?:"[^"\n]*"\s*)?\)"""
_PICTURE = re.compile(
    rf"!\[[^\]\n]*\]\({_TARGET}"
    r"""|<(?:img|video|audio|source|embed|iframe)\b[^<>]*?\bsrc\s*=\s*(?:"([^"]+)"|'([^']+)'|([^\s<>]+))"""
    r"|\{(?:image|figure)\}[ \t]+(\S+)",
    re.IGNORECASE,
)
_LINK = re.compile(rf"""\]\({_TARGET}|<a\b[^<>]*?\bhref\s*=\s*["']([^"']+)""", re.IGNORECASE)
_QUOTED = re.compile(r"""(["'`])([^"'`\n]{1,255})\1""")
_BARE_PATH = re.compile(r"[\w./-]+")
_IMPORT = re.compile(
    r"(?:^|[;:])[ \t]*(?:from +([\w.]+) +import +(\([^()]*\)|.*)|import +([\w., ]+))", re.MULTILINE
)
_READS = re.compile(
    r"(?:\bopen|\bread_\w+|\bload(?:txt|mat)?|\bgenfromtxt|\bimread|\bImage)\(\s*(?:\w+\s*=\s*)?r?$"
)
_WRITES = re.compile(
    r"""(?:save|\.to_|\bdump|write|tofile|%%file)\w*[( ]|,\s*(?:mode\s*=\s*)?["'][wxa][bt+]?["']"""
)
_ABOUT_FOLDERS = re.compile(r"dir|path|folder|glob|walk|root|load|read|open|[%!](?:cd|ls)\b", re.IGNORECASE)

FETCHES = re.compile(
    r"wget|curl|unzip|[!%]\s*(tar|git|cd|cp)\b|gdown|urlretrieve|extractall|upload|chdir|mount\("
)
"""Code that brings files of its own, so that what it reads need not be in the folder."""


@dataclass(frozen=True)
class Mention:
    """A path that some text names, and what the text does with it."""

    path: str
    """Relative, with `/` between its parts. It may hold `*`, or lead outside the folder."""
    use: Use
    may_be_folder: bool = False


def mentions(text: str, *, code: bool, package: str = "") -> Iterator[Mention]:
    """Everything that may be a path. `package` is the folder of the module that the text is."""
    for written, use, may_be_folder in _in_code(text, package) if code else _in_prose(text):
        path = written.strip().replace("\\\\", "/").replace("\\", "/").removeprefix("/content/")
        if path and not re.match(r"[/~#$]|[A-Za-z][\w+.-]*:", path) and "\0" not in path:
            path = posixpath.normpath(path)
            if path not in (".", ".."):
                yield Mention(path, use, may_be_folder)


def _in_prose(text: str) -> Iterator[tuple[str, Use, bool]]:
    rendered = re.sub(r"(?s)<!--.*?-->|```(?!\{).*?```|`[^`\n]+`|\$[^$]*\$", " ", text)
    patterns: tuple[tuple[re.Pattern[str], Use], ...] = ((_PICTURE, "shows"), (_LINK, "links"))
    for pattern, use in patterns:
        for found in pattern.finditer(rendered):
            target = html.unescape(next(filter(None, found.groups())))
            yield unquote(re.split(r"[?#]| =\d", target)[0]), use, use == "links"
    for quoted in _QUOTED.finditer(text):
        yield quoted[2], "names", quoted[2].endswith("/")
    for word in _BARE_PATH.findall(text):
        if "." in word.strip(".") or word.endswith("/"):
            yield word.rstrip("."), "names", word.endswith("/")


def _in_code(text: str, package: str) -> Iterator[tuple[str, Use, bool]]:
    for line in text.split("\n"):
        use: Use = "writes" if _WRITES.search(code_of(line)) else "names"
        if re.match(r"\s*%run\b", line):
            use = "runs"
        strings = list(_QUOTED.finditer(line))
        # As in os.path.join("data", "points.csv"), which needs one file and not the folder.
        joined = 1 < len(strings) < 10 and re.search(r"""join(path)?\(|Path\(|["')] */ *["']""", line)
        if joined and re.fullmatch(r"[^{}*]+\.\w+", strings[-1][2]):
            for first in range(len(strings)):
                yield "/".join(string[2] for string in strings[first:]), use, False
            strings = []
        about_folders = bool(_ABOUT_FOLDERS.search(line))
        for string in strings:
            path = re.sub(r"\{[^{}]*\}|%\d*[sd]", "*", string[2])
            before = line[max(0, string.start() - 80) : string.start()]
            reads = use == "names" and _READS.search(before) and "#" not in before and "*" not in path
            whole = re.match(r"\s*[,)]", line[string.end() : string.end() + 20])
            yield path, "reads" if reads and whole else use, "/" in path or about_folders
            if path.startswith(("*/", "/")):  # The rest of a path whose folder is a variable.
                yield path.lstrip("*/"), use, False
        if line.lstrip().startswith(("%", "!", "#")):
            for word in _BARE_PATH.findall(line):
                yield word.rstrip("."), use, bool(re.match(r"\s*%cd\b", line))
                if use == "runs":
                    yield f"{word}.py", use, False
    for module in _modules(text, package):
        yield f"{module}.py", "names", False
        yield f"{module}/__init__.py", "names", False


def _modules(text: str, package: str) -> Iterator[str]:
    """Each module that an import may load, and the packages above it, as paths without a suffix."""
    for origin, members, plain in _IMPORT.findall(text):
        names = re.findall(r"(?:^|[,(])\s*([\w.]+)", members or plain)
        dots = len(origin) - len(origin.lstrip("."))
        roots = [posixpath.join(package, *[".."] * (dots - 1))] if dots else {"", package}
        for name in [*(f"{origin}.{name}" for name in names), origin]:
            parts = [part for part in name.split(".") if part]
            for root in roots:
                yield from (posixpath.join(root, *parts[:end]) for end in range(1, len(parts) + 1))
