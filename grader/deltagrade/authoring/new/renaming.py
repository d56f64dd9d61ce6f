"""Giving functions other names and argument orders, in code and prose, leaving all else as it was typed."""

import ast
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from deltagrade.notebook.parsing import parse_in_place

_QUOTED = re.compile(r"(```\w*\n|`)([^`]+)(?=`)(`+)")
_ORDINAL = re.compile(
    r"\b(first|second|third|fourth|last|final)\s+(\w+\s+)?(argument|parameter)", re.IGNORECASE
)

Edit = tuple[int, int, bytes]


@dataclass
class Renaming:
    """New names and argument orders, to apply to code and prose."""

    names: Mapping[str, str]
    orders: dict[str, list[int]] = field(default_factory=dict)
    """For each function, the old place of each of its leading arguments."""

    def code(self, source: str) -> str:
        return self.prose(self._code(source), bare_names=False)

    def prose(self, text: str, *, bare_names: bool = True) -> str:
        """Outside backticks, `error` and `train` are English, but `net_input` and `AdalineGD` are code."""

        def plain(words: str) -> str:
            return self._words(words, lambda name: bare_names and bool(re.search("_|[a-z][A-Z]", name)))

        pieces, done = [], 0
        for quoted in _QUOTED.finditer(text):
            pieces += [plain(text[done : quoted.start()]), quoted[1], self._code(quoted[2]), quoted[3]]
            done = quoted.end()
        return "".join([*pieces, plain(text[done:])])

    def _words(self, text: str, is_code: Callable[[str], bool]) -> str:
        return re.sub(r"(?<![\w.])\w+", lambda m: self.names.get(m[0], m[0]) if is_code(m[0]) else m[0], text)

    def _code(self, source: str) -> str:
        tree = parse_in_place(source)
        if tree is None:
            return self._words(source, lambda name: True)
        data = source.encode()
        starts = [0, *(found.end() for found in re.finditer(b"\n", data))]

        def span(node: Any) -> tuple[int, int]:
            return starts[node.lineno - 1] + node.col_offset, starts[
                node.end_lineno - 1
            ] + node.end_col_offset

        def rendered(start: int, end: int, changes: Iterable[Edit]) -> bytes:
            pieces = []
            for begin, finish, text in sorted(changes):
                pieces += [data[start:begin], text]
                start = finish
            return b"".join([*pieces, data[start:end]])

        def edits(node: ast.AST, local: Collection[str]) -> Iterator[Edit]:
            name, arguments = _callee_and_arguments(node)
            defines = isinstance(node, ast.FunctionDef | ast.ClassDef) and node in tree.body
            is_ours = name not in local and (defines or isinstance(node, ast.Call))
            order = self.orders.get(name, []) if is_ours else []
            moved = arguments[: len(order)]
            for here, old in zip(moved, order, strict=True):
                yield *span(here), rendered(*span(moved[old]), edits(moved[old], local))
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and defines and node.name in self.names:
                at = re.compile(rb"(?:def|class)\s+").match(data, span(node)[0])
                assert at
                yield at.end(), at.end() + len(node.name.encode()), self.names[node.name].encode()
            if isinstance(node, ast.Name) and node.id in self.names and node.id not in local:
                yield *span(node), self.names[node.id].encode()
            for child in ast.iter_child_nodes(node):
                if child not in moved:
                    yield from edits(child, {*local, *_locals(node)})

        return rendered(0, len(data), edits(tree, ())).decode()


def reorderable(functions: Collection[str], code: list[str], prose: list[str]) -> dict[str, int]:
    """How many leading arguments each function has, if every mention of it can be put in another order."""
    quoted = [found[2] for text in (*code, *prose) for found in _QUOTED.finditer(text)]
    counts = {
        step.name: len(step.args.args) - len(step.args.defaults)
        for tree in filter(None, map(parse_in_place, code))
        for step in tree.body
        if isinstance(step, ast.FunctionDef) and step.name in functions
        if not (step.decorator_list or step.args.posonlyargs)
    }
    for text in prose:
        for name in list(counts):
            if _ORDINAL.search(text) or re.search(rf"\b{name}\(", _QUOTED.sub("", text)):
                del counts[name]
    for source in (*code, *(text for text in quoted if not text.isidentifier())):
        tree = parse_in_place(source)
        nodes = list(ast.walk(tree)) if tree else []
        whole = [
            node.func
            for node in nodes
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in counts
            if len(node.args) >= counts[node.func.id]
            and not any(isinstance(a, ast.Starred) for a in node.args)
        ]
        others = [node.id for node in nodes if isinstance(node, ast.Name) and node not in whole]
        for name in others if tree else re.findall(r"\w+", source):
            counts.pop(name, None)
    return {name: count for name, count in counts.items() if count > 1}


def _callee_and_arguments(node: ast.AST) -> tuple[str, list[ast.expr] | list[ast.arg]]:
    match node:
        case ast.Call(ast.Name(name), arguments):
            return name, arguments
        case ast.FunctionDef(name=name, args=signature):
            return name, signature.args
    return "", list[ast.expr]()


def _locals(node: ast.AST) -> set[str]:
    if not isinstance(node, ast.FunctionDef | ast.Lambda):
        return set()
    inner = list(ast.walk(node))
    stored = {each.id for each in inner if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}
    return stored | {each.arg for each in inner if isinstance(each, ast.arg)}
