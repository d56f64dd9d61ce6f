"""A notebook as it was saved, outputs and all, ready to be shown."""

import base64
import mimetypes
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from markupsafe import Markup

from deltagrade.gradebook import Work
from deltagrade.notebook.reading import Cell, read_cells
from deltagrade.reporting.feedback.rendering import python
from deltagrade.reporting.review.markup import markdown, sanitised

_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_DRAWING = "image/svg+xml"
_TERMINAL_ESCAPE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_EMBEDDED_DATA = re.compile(r"(?<=;base64,)[\w+/=]+")
_MOST_OUTPUTS, _LONGEST_OUTPUT = 60, 8000
# Formatting is slow on hostile text. Past these, a cell is still shown, as plain text.
_LONGEST_FORMATTED, _FORMATTED_IN_ALL = 30_000, 200_000
_PLAIN, _PICTURE = Markup("<pre>{}</pre>"), Markup('<img src="{}" alt="A saved plot">')


@dataclass
class ShownCell:
    """A cell with its source and outputs as HTML."""

    cell: Cell
    html: Markup
    outputs: list[Markup] = field(default_factory=list)
    source: str = ""
    """What was typed, where `html` is not that already."""


def shown_cells(work: Work, drawing_url: Callable[[int, int], str]) -> list[ShownCell]:
    """Each cell as HTML, or raises Unreadable. `drawing_url` says where an output's SVG is served."""
    cells = read_cells(work.notebook, work.name)
    saved = work.saved_cells() or [{} for _ in cells]
    allowance = _FORMATTED_IN_ALL

    def affordable(text: str) -> bool:
        nonlocal allowance
        length = len(_EMBEDDED_DATA.sub("", text))
        if length > min(allowance, _LONGEST_FORMATTED):
            return False
        allowance -= length
        return True

    shown = []
    for place, (cell, raw) in enumerate(zip(cells, saved, strict=True)):
        source = ""
        if cell.kind == "raw" or not affordable(cell.source):
            html = _PLAIN.format(cell.source)
        elif cell.kind == "code":
            html = _PLAIN.format(python(cell.source))
        else:
            html, source = markdown(cell.source, _pictures(work, raw)), _EMBEDDED_DATA.sub("…", cell.source)
        outputs = _outputs(raw)
        rendered = [
            _PICTURE.format(drawing_url(place, number))
            if _DRAWING in _data(output) and not _picture(_data(output))
            else _output(output, affordable)
            for number, output in enumerate(outputs)
        ]
        shown.append(ShownCell(cell, html, rendered, source))
    return shown


def drawing(work: Work, cell: int, output: int) -> str:
    """The SVG in one output. Raises IndexError."""
    return _text(_data(_outputs(work.saved_cells()[cell])[output]).get(_DRAWING))


def _outputs(raw: dict[str, Any]) -> list[dict[str, Any]]:
    """With runs of printed text joined, so that a chatty training loop cannot crowd out the plot after it."""
    outputs: list[dict[str, Any]] = []
    printed: list[str] = []
    for output in raw["outputs"] if isinstance(raw.get("outputs"), list) else []:
        if not isinstance(output, dict):
            continue
        if output.get("output_type") != "stream":
            outputs.append(output)
            printed = []
            continue
        if not printed:
            outputs.append({"text": printed})
        printed.append(_text(output.get("text")))
    if (more := len(outputs) - _MOST_OUTPUTS) > 0:
        outputs[_MOST_OUTPUTS // 2 : -_MOST_OUTPUTS // 2] = [{"text": f"… {more:,} outputs are not shown …"}]
    return outputs


def _data(output: dict[str, Any]) -> dict[str, Any]:
    if isinstance(data := output.get("data"), dict):
        return data
    in_format_3 = {"png": "image/png", "jpeg": "image/jpeg", "svg": _DRAWING, "text": "text/plain"}
    return {kind: output[key] for key, kind in in_format_3.items() if key in output}


def _output(output: dict[str, Any], affordable: Callable[[str], bool]) -> Markup:
    data = _data(output)
    if address := _picture(data):
        return _PICTURE.format(address)
    for kind, render in (("text/markdown", markdown), ("text/latex", markdown), ("text/html", sanitised)):
        if (source := _text(data.get(kind))) and affordable(source):
            html = render(source)
            if html.striptags() or "<img src" in html:
                return html
    text = _text(data.get("text/plain"))
    if "ename" in output:
        text = f"{_text(output['ename'])}: {_text(output.get('evalue'))}"
    if len(text) > _LONGEST_OUTPUT:
        half, more = _LONGEST_OUTPUT // 2, len(text) - _LONGEST_OUTPUT
        text = f"{text[:half]}\n… {more:,} characters are not shown …\n{text[-half:]}"
    # A progress bar overwrites its line.
    lines = [line.rstrip("\r").rpartition("\r")[2] for line in _TERMINAL_ESCAPE.sub("", text).split("\n")]
    return _PLAIN.format("\n".join(lines) if text or not data else "An interactive output is not shown.")


def _picture(data: object) -> str | None:
    if isinstance(data, dict) and (kind := next((kind for kind in _PICTURES if kind in data), None)):
        return f"data:{kind};base64,{''.join(_text(data[kind]).split())}"
    return None


def _pictures(work: Work, raw: dict[str, Any]) -> Callable[[str], str | None]:
    """Looks among a cell's attachments and the files that came with the notebook. Each is given once."""
    attachments = dict(raw["attachments"]) if isinstance(raw.get("attachments"), dict) else {}

    def find(address: str) -> str | None:
        name = unquote(address).removeprefix("attachment:").removeprefix("./")
        if (kind := mimetypes.guess_type(name)[0]) in _PICTURES and name in work.files:
            return f"data:{kind};base64,{base64.b64encode(work.files.pop(name)).decode()}"
        return _picture(attachments.pop(name, None))

    return find


def _text(value: object) -> str:
    parts = value if isinstance(value, list) else [value]
    return "".join(part for part in parts if isinstance(part, str)).encode(errors="replace").decode()
