"""A feedback page as a file of another kind, for an LMS may give it the name of the file that the student sent."""

import io
import json
import re
import zipfile
from collections.abc import Callable
from html import unescape

from deltagrade.lms.definitions import is_notebook

_NOT_SHOWN = re.compile(r"<(head|svg)\b.*?</\1>", re.DOTALL)
_BLOCK_END = re.compile(r"</(?:p|div|h\d|li|tr|pre|summary|dd)>|<br>")
_CELL_END = re.compile(r"</(?:td|th|dt)>")


def suffix_for(name: str) -> str | None:
    """The suffix of `name`, if feedback can be written as a file of that kind."""
    suffix = name[name.rfind(".") :].lower()
    return suffix if suffix in _WRITERS or is_notebook(name) else None


def as_file_named(name: str, page: bytes) -> bytes:
    """The page in a form that opens under `name`, which ends in a suffix from `suffix_for`."""
    return _WRITERS.get(name[name.rfind(".") :], _notebook)(page)


def _script(page: bytes) -> bytes:
    return "".join(f"# {line}".rstrip() + "\n" for line in _text(page).splitlines()).encode()


def _zip(page: bytes) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("feedback.html", page)
    return data.getvalue()


def _notebook(page: bytes) -> bytes:
    """The page is a cell's output, where no viewer takes the student's code for Markdown or mathematics."""
    shown = {"text/html": page.decode(), "text/plain": _text(page)}
    cell: dict[str, object] = {
        "cell_type": "code",
        "source": "# Your feedback is below. Running this cell would clear it.",
        "metadata": {},
        "execution_count": None,
        "outputs": [{"output_type": "display_data", "data": shown, "metadata": {}}],
    }
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = {"cells": [cell], "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(notebook, indent=1).encode()


def _text(page: bytes) -> str:
    """Our own pages escape whatever people wrote, so every `<` in them opens a tag."""
    html = _CELL_END.sub("  ", _BLOCK_END.sub("\n", _NOT_SHOWN.sub("", page.decode())))
    return re.sub(r"\n\s*\n", "\n\n", unescape(re.sub(r"<[^>]*>", "", html))).strip() + "\n"


_WRITERS: dict[str, Callable[[bytes], bytes]] = {
    ".html": lambda page: page,
    ".txt": lambda page: _text(page).encode(),
    ".py": _script,
    ".zip": _zip,
}
