"""Small assignments, the command line, and the code blocks of a page."""

import json
import re
import subprocess
import sys
from pathlib import Path

from deltagrade.assignment.master_cells import master_cells
from deltagrade.authoring.audit.lookalikes import lookalikes
from deltagrade.errors import InputError
from support.marking import notebook

DOCS = Path(__file__).parents[2] / "docs"


def solved(signature, *lines):
    return "\n    ".join([f"def {signature}:", "### BEGIN SOLUTION", *lines, "### END SOLUTION"])


def assignment(folder, settings, *cells, **files):
    """`files` are named with `_` for the dot."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "assignment.toml").write_text(settings, encoding="utf-8")
    (folder / "master.ipynb").write_bytes(notebook("import numpy as np", *cells))
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_text(text, encoding="utf-8")
    return folder


def without_solutions(source, *, code, where):
    """The blank of one cell, or an InputError if `release` would refuse its markers."""
    (cell,) = master_cells([{"cell_type": "code" if code else "markdown", "source": source}], where)
    if suspects := [*cell.unclear_markers, *lookalikes(cell.blank, code=code, next_cell=None)]:
        raise InputError(f"{where}: {suspects}")
    return cell.blank


def sources(path):
    return ["".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"]]


def deltagrade(*arguments, cwd):
    command = [sys.executable, "-m", "deltagrade", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", check=False)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(encoding="utf-8"), re.M | re.S)


def code(source, **metadata):
    return {"cell_type": "code", "source": source, "metadata": metadata}


def markdown(source, **metadata):
    return code(source, **metadata) | {"cell_type": "markdown"}


def raw(source):
    return code(source) | {"cell_type": "raw"}


NET_INPUT = code(solved("net_input(w, X)", "return w[0] + X @ w[1:]"))


def master_folder(folder, *cells, settings="", files=None):
    """An assignment that marks `net_input`, with cells of any kind, and files by relative path."""
    own = {
        "assignment.toml": f'rule = "adaline"\n{settings}\nroles.net_input.laws.net-input-is-weighted-sum = 1',
        "master.ipynb": json.dumps({"nbformat": 4, "cells": cells}),
    }
    for name, text in (own | (files or {})).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder
