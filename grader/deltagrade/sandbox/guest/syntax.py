"""IPython's syntax without its shell: cells as statements."""

import ast
import linecache
import re
from collections.abc import Iterator
from contextlib import suppress

from deltagrade.core.calling.newer_syntax import without_newer_syntax

_WRAPPERS = ("time", "capture", "prun", "debug")
_STATEMENT_START = re.compile(r"^(?=[^\s#)\]}])", re.MULTILINE)
_DEFINITION_START = ("def ", "class ", "import ", "from ")
_BARE_MAGIC = re.compile(r"\s*(run +(?:\w+|.*\.(?:py|ipynb)\b.*)|(?:cd|pip) +[^=\s].*)\s*")


class NewerSyntax(SyntaxError):
    """Code that Colab's Python can read, and this one cannot."""

    def __init__(self, error: SyntaxError, outline: list[ast.stmt]) -> None:
        super().__init__(f"{error.msg}; it needs Python 3.12 or later")
        self.lineno, self.outline = error.lineno, outline


def statements(source: str, filename: str) -> Iterator[ast.stmt]:
    """A cell's top-level statements, with each name of an `import a, b` standing alone."""
    try:
        tree = ast.parse(source, filename)
    except SyntaxError:
        from IPython.core.inputtransformer2 import TransformerManager  # Slow, and most cells do without.

        if bare := _BARE_MAGIC.fullmatch(source):  # Alone in its cell, a magic needs no `%`.
            source = f"%{bare[1]}"
        source = TransformerManager().transform_cell(source)
        tree = _parse(source, filename)
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    for statement in tree.body:
        match statement:
            case ast.Expr(
                ast.Call(
                    ast.Attribute(attr="run_cell_magic"), [ast.Constant(magic), _, ast.Constant(str(body))]
                )
            ) if magic in _WRAPPERS:
                yield from statements(body, filename)
            case ast.Import(names):
                yield from (ast.copy_location(ast.Import([name]), statement) for name in names)
            case ast.ImportFrom(module, names, level):
                yield from (
                    ast.copy_location(ast.ImportFrom(module, [name], level), statement) for name in names
                )
            case _:
                yield statement


def _parse(source: str, filename: str) -> ast.Module:
    try:
        return ast.parse(source, filename)
    except SyntaxError as error:
        try:
            outline = ast.parse(without_newer_syntax(source))
        except SyntaxError:
            raise error from None
        raise NewerSyntax(error, outline.body) from None


def sound_definitions(source: str) -> str:
    """A cell that has a syntax error, with all but its whole definitions and imports blanked."""
    pieces = _STATEMENT_START.split(source)
    kept, decorators, quotes = [], "", 0
    for piece, following in zip(pieces, [*pieces[1:], ""], strict=True):
        in_string, quotes = quotes % 2, quotes + piece.count('"""') + piece.count("'''")
        if piece.startswith("@"):
            decorators += piece
            continue
        whole, decorators = decorators + piece, ""
        kept.append("\n" * whole.count("\n"))
        if piece.startswith(_DEFINITION_START) and not in_string and not _is_stray_line(following):
            with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
                ast.parse(whole)
                kept[-1] = whole
    return "".join(kept)


def _is_stray_line(piece: str) -> bool:
    """A line that lost its indentation, and so cut short the function above it."""
    try:
        ast.parse(piece)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return isinstance(error, IndentationError) and not piece.startswith((*_DEFINITION_START, "@"))
    return piece.startswith("return")
