"""A quick look at what a file defines and imports, to choose among files. Nothing is run or marked."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

from deltagrade.errors import InputError
from deltagrade.lms.files import File
from deltagrade.notebook.definitions import assignments_to, definitions_of
from deltagrade.notebook.reading import Cell, read_cells

_NOTEBOOK = re.compile(r"\.ipynb(?:\.txt|\.json)?$", re.IGNORECASE)  # Browsers add the second suffix.
_IMPORT = re.compile(r"^[ \t]*(?:from|import|%run)[ \t]([^#\n]*)", re.MULTILINE)
_LOAD = re.compile(r"^.*(?:import|%run|%load|run_line_magic|exec\(|run_path).*", re.MULTILINE)
# What an LMS or a browser adds to the name of a second file of that name.
_COPY_NUMBER = re.compile(r"(?:-\d+| ?\(\d+\)|-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})+(?=\.\w+$)")
_STUB = re.compile(r"raise NotImplementedError.*|pass|\.\.\.")


def is_notebook(name: str) -> bool:
    """Whether the file's name is a notebook's."""
    return bool(_NOTEBOOK.search(name))


def is_script(name: str) -> bool:
    """Whether the file's name is a Python script's."""
    return name.lower().endswith(".py")


def stem_of(name: str) -> str:
    """The file's name without its folder and suffix."""
    base = name.rpartition("/")[2]
    return (_NOTEBOOK.sub("", base) if is_notebook(base) else base.rpartition(".")[0]) or base


def without_copy_number(name: str) -> str:
    """The name that the student gave the file."""
    return _COPY_NUMBER.sub("", name)


@lru_cache(maxsize=2)  # Several questions are asked of one notebook in a row.
def cells_in(name: str, data: bytes) -> tuple[Cell, ...] | None:
    """None if the notebook or script cannot be read."""
    try:
        return tuple(read_cells(data, name))
    except InputError:
        return None


def language_of(name: str, notebook: bytes) -> str:
    """The language that a readable notebook states, unless that is Python."""
    match {} if is_script(name) else json.loads(notebook).get("metadata"):
        case {"kernelspec": {"language": str(language)}} | {"language_info": {"name": str(language)}}:
            return "" if "python" in language.lower() else language[:30]
        case {"kernelspec": {"name": str(kernel)}} if kernel == "ir" or kernel.startswith("julia"):
            return "R" if kernel == "ir" else "julia"
    return ""


def signature(name: str, notebook: bytes, files: Mapping[str, bytes]) -> str:
    """Equal for work that was only saved, run or uploaded again: outputs and metadata play no part."""

    def digest(name: str, data: bytes) -> str:
        if (is_notebook(name) or is_script(name)) and (cells := cells_in(name, data)) is not None:
            data = repr([(cell.kind, text) for cell in cells if (text := cell.source.rstrip())]).encode()
        return sha256(data).hexdigest()

    own = digest(name, notebook)
    beside = sorted({(without_copy_number(path), digest(path, data)) for path, data in files.items()})
    return sha256(ascii((own, beside)).encode()).hexdigest()[:32]


def used_by(code: str, names: Iterable[str], code_of: Callable[[str], str | None]) -> dict[str, str]:
    """The code of the modules and notebooks among `names` that `code` imports or runs, directly or not."""
    unused = {name for name in names if is_script(name) or is_notebook(name)}
    used, waiting = {}, [code]
    while waiting and unused:
        lines = "\n".join(_LOAD.findall(waiting.pop()))
        for name in sorted(unused):
            if _is_loaded(name, lines):
                unused.remove(name)
                used[name] = code_of(name) or ""
                waiting.append(used[name])
    return used


def used_code(code: str, files: Mapping[str, bytes]) -> dict[str, str]:
    """`used_by`, for files that have been read."""
    return used_by(code, files, lambda name: _code(cells_in(name, files[name])))


def _is_loaded(name: str, lines: str) -> bool:
    if is_notebook(name) and "ipynb" not in lines:
        lines = "\n".join(line for line in lines.split("\n") if "%run" in line)
    name = name.removesuffix("/__init__.py")
    stems = "|".join(re.escape(stem_of(each)) for each in (name, without_copy_number(name)))
    return bool(re.search(rf"(?<!\w)(?:{stems})(?![\w-])", lines.replace("\\ ", " ")))


def _code(cells: Sequence[Cell] | None) -> str | None:
    return None if cells is None else "\n".join(cell.source for cell in cells if cell.kind == "code")


def code_in(name: str, file: File) -> str | None:
    """None if the file cannot be read."""
    try:
        return _code(cells_in(name, file.read()))
    except InputError:
        return None


def imported(code: str) -> set[str]:
    """Every word on a line that imports or runs something."""
    return {word for line in _IMPORT.findall(code) for word in re.findall(r"\w+", line)}


class Coverage(NamedTuple):
    """Which of an assignment's functions some code holds."""

    answered: set[str]
    defined: set[str]
    """The handout's stubs included."""


def coverage(code: str, functions: Sequence[str]) -> Coverage:
    """Which of the functions the code defines, and which of those are more than stubs."""
    found = Coverage(set(), set())
    for function in functions:
        bodies = [each.rest for each in definitions_of(function, code)]
        assigned = any(not each.is_indented for each in assignments_to(function, code))
        if assigned or bodies:
            found.defined.add(function)
        if assigned or not all(map(_is_stub, bodies)):
            found.answered.add(function)
    return found


def is_most(defined: set[str], functions: Sequence[str]) -> bool:
    """Whether at least half of the functions are defined."""
    return bool(defined) and len(defined) * 2 >= len(functions)


def _is_stub(body: str) -> bool:
    lines = [text for line in body.split("\n") if (text := line.partition("#")[0].strip())]
    if any(line.startswith("return ") for line in lines):  # The stub's last line was left in.
        return False
    return not lines or bool(_STUB.fullmatch(lines[-1]))
