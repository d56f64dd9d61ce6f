"""Packing the marking code and a public deck into one statement, and getting the deck back out."""

import ast
import base64
import re
import zlib
from importlib.util import find_spec
from pathlib import Path

from deltagrade.core.deck import Deck
from deltagrade.errors import InputError
from deltagrade.notebook.reading import SELF_CHECK, cell_of, raw_cells

ENTRY = "deltagrade.core.self_check.cells"
PORTABLE = ("deltagrade.core", "deltagrade_spec.judging")
MAX_BUNDLE_BYTES = 32 * 2**20

_IMPORT = re.compile(r"^from (deltagrade[\w.]*) import (\w*)", re.MULTILINE)

# The modules get private names, so that an installed deltagrade is neither needed nor disturbed.
_LOADER = """
def _install_self_check(sources, deck):
    import sys, types
    if sys.version_info < (3, 10):
        def self_check(*functions):
            print("The self-check needs Python 3.10 or later, and this kernel has %d.%d. Choose a newer "
                  "kernel, or use Colab. Your work is marked in the same way." % sys.version_info[:2])
        globals()["self_check"] = self_check
        return self_check()
    modules = {name: types.ModuleType(name) for name in sources}
    sys.modules.update(modules)
    for name, source in sources.items():
        exec(compile(source, "<self-check>", "exec"), vars(modules[name]))
    modules[name].install(deck, globals())
"""


def setup_cell(deck: Deck) -> str:
    """The source of the handout's cell that installs the self-check."""
    program = (
        f"{_LOADER}\n_install_self_check({portable_sources()!r}, {deck.to_json()!r})\ndel _install_self_check"
    )
    packed = base64.b64encode(zlib.compress(program.encode(), 9)).decode()
    return (
        "# @title Run this cell once to set up the self-check. There is no need to read or change it.\n"
        "import base64, zlib\n"
        f'exec(zlib.decompress(base64.b64decode("{packed}")))'
    )


def deck_in_handout(path: Path) -> Deck:
    """The public deck in a handout, read without running any of it."""
    for raw in raw_cells(path.read_bytes(), path.name):
        if found := SELF_CHECK.search(cell_of(raw).source):
            try:
                program = zlib.decompressobj().decompress(base64.b64decode(found[1]), MAX_BUNDLE_BYTES)
                match ast.parse(program).body[-2]:
                    case ast.Expr(ast.Call(args=[_, ast.Constant(str(deck))])):
                        return Deck.from_json(deck)
            except (ValueError, zlib.error, SyntaxError, IndexError) as error:
                raise InputError(
                    f"The self-check cell of {path} is damaged ({error}). Use a fresh handout."
                ) from None
    raise InputError(
        f"{path} has no self-check cell, so it is not a handout. Name the assignment or its handout."
    )


def portable_sources() -> dict[str, str]:
    """The self-check and all that it imports of ours, each module after those that it needs."""
    sources: dict[str, str] = {}

    def add(module: str) -> str:
        private = f"_self_check_{module.replace('.', '_')}"
        if private not in sources:
            assert module.startswith(PORTABLE), f"{module} must not travel in a handout"
            spec = find_spec(module)
            assert spec and spec.origin
            # The text is edited, since `ast.unparse` writes what only its own Python is sure to read.
            sources[private] = _IMPORT.sub(privately, Path(spec.origin).read_text(encoding="utf-8"))
        return private

    def privately(statement: re.Match[str]) -> str:
        home, first = statement.groups()
        if home == "deltagrade_spec":  # from deltagrade_spec import judging
            return f"import {add(f'{home}.{first}')} as {first}"
        return f"from {add(home)} import {first}"

    add(ENTRY)
    return sources
