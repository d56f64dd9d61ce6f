"""Recognising the syntax of Python 3.12 and 3.13, on any Python: freer f-strings, and type parameters."""

import ast
import re

_QUOTE = r"""(?:(?<!\w)(?P<prefix>[rRbBuUfF]{1,2}))?(?P<quote>\"\"\"|'''|"|')"""
_IN_CODE = re.compile(rf"#.*|{_QUOTE}")
_IN_FIELD = re.compile(rf"#.*|{_QUOTE}|!=|[][(){{}}!:]")
_PARAMETERS = r"\[(?:[^][]|\[(?:[^][]|\[[^][]*\])*\])+\]"
_GENERIC = re.compile(rf"^([ \t]*(?:def|async def|class) +\w+) *{_PARAMETERS}", re.MULTILINE)
_ALIAS = re.compile(rf"^([ \t]*)type +(\w+) *(?:{_PARAMETERS})? *=", re.MULTILINE)


def without_newer_syntax(source: str) -> str:
    """The source less what Python 3.11 cannot read. It sets the same names, but is not fit to run."""
    kept, position = [], 0
    try:
        while found := _IN_CODE.search(source, position):
            end, is_newer = _string(source, found) if found["quote"] else (found.end(), False)
            kept += [source[position : found.start()], '""' if is_newer else source[found.start() : end]]
            position = end
    except (SyntaxError, ValueError, RecursionError):
        return source
    return _ALIAS.sub(r"\1\2 =", _GENERIC.sub(r"\1", "".join(kept) + source[position:]))


def _string(source: str, opening: re.Match[str]) -> tuple[int, bool]:
    """Where the string ends, and whether it needs Python 3.12."""
    quote, formatted = opening["quote"], "f" in (opening["prefix"] or "").lower()
    position, is_newer = opening.end(), False
    while not source.startswith(quote, position):
        pair = source[position : position + 2]
        if not pair or (pair[0] == "\n" and len(quote) == 1):
            raise SyntaxError("The string is not closed.")
        if (pair[0] == "\\" and pair[1:] not in "{}") or (formatted and pair in ("{{", "}}")):
            position += 2
        elif formatted and pair[0] == "{":
            position, expression = _field(source, position + 1)
            barred = [quote, "\\", "\n"] if len(quote) == 1 else [quote, "\\", " # "]
            is_newer = is_newer or any(piece in expression for piece in barred)
        elif formatted and pair[0] == "}":
            raise SyntaxError("The brace was never opened.")
        else:
            position += 1
    return position + len(quote), is_newer


def _field(source: str, start: int) -> tuple[int, str]:
    """Where an f-string's field ends, and the code in it."""
    position, depth = start, 0
    while True:
        found = _IN_FIELD.search(source, position)
        if not found:
            raise SyntaxError("The field is not closed.")
        position = _string(source, found)[0] if found["quote"] else found.end()
        if not depth and found[0] in ("}", "!", ":"):
            break
        depth += (found[0] in ("(", "[", "{")) - (found[0] in (")", "]", "}"))
    code = source[start : found.start()]
    ast.parse(f"({without_newer_syntax(code.rstrip().removesuffix('='))}\n,)")
    position = found.start()
    while not source.startswith("}", position):  # The conversion and the format, which may hold fields.
        if source[position : position + 1] in ("", "\n"):
            raise SyntaxError("The field is not closed.")
        if source[position] == "{":
            position, inner = _field(source, position + 1)
            code += inner
        else:
            position += 1
    return position + 1, code
