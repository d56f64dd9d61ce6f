"""The files that a notebook on its own, outside any download, is run with."""

import os
import re
from pathlib import Path

MAX_NEIGHBOUR_BYTES = 32 * 2**20

_PATH_ABOVE = re.compile(r"""(?<=["' ])\.\.(?:/[\w.-]+)*(?=[/\\"'\s])""")
_RUN_LINE = re.compile(r"\brun\b.*")


def neighbours(path: Path, content: bytes) -> dict[str, bytes]:
    """The modules, data and other notebooks that the notebook, or those, mention, by relative path."""
    folder = path.resolve().parent
    nearby = _files_under(folder)
    found: dict[str, bytes] = {}
    texts = [content]
    while texts:
        text = texts.pop().decode(errors="replace").replace("\\n", "\n")
        for above in {(folder / name).resolve() for name in _PATH_ABOVE.findall(text)}:
            nearby += _files_under(above) if os.path.isdir(above) else [(above, above.name)]
        words, run = _words(text), _words(" ".join(_RUN_LINE.findall(text)))
        for entry, top in nearby:
            match entry.suffix:
                case ".py":
                    mentioned = top.removesuffix(".py") in words or entry.name in words
                case ".ipynb":
                    mentioned = _words(entry.stem) <= run
                case _:
                    mentioned = entry.name in words
            name = Path(os.path.relpath(entry, folder)).as_posix() if mentioned else ""
            wanted = mentioned and name not in found and entry != folder / path.name
            if wanted and os.path.isfile(entry) and entry.stat().st_size <= MAX_NEIGHBOUR_BYTES:
                found[name] = entry.read_bytes()
                if entry.suffix in (".py", ".ipynb"):
                    texts.append(found[name])
    return found


def _files_under(folder: Path) -> list[tuple[Path, str]]:
    """Each with the first part of its path from there, which is what an import names."""
    entries = (entry for pattern in ("*", "*/*", "*/*/*.py") for entry in folder.glob(pattern))
    return [(entry, entry.relative_to(folder).parts[0]) for entry in entries]


def _words(text: str) -> set[str]:
    words = set(re.findall(r"[\w.-]+", text))
    return words | {part for word in words for part in word.split(".")}
