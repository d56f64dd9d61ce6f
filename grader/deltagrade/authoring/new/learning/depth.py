"""Inputs with one layer more than the master's example has, so that no answer can assume its depth."""

import ast
import copy
import re
from collections.abc import Mapping

_NUMBERED = re.compile(r"(\D+)(\d+)")


def with_another_layer(inputs: Mapping[str, str], source: str) -> dict[str, str]:
    """A square layer goes in after the first. `source` is the solution, which must loop over its layers."""
    deeper = {}
    for name, line in inputs.items():
        node = ast.parse(line, mode="eval").body
        is_counted = re.search(rf"(len|zip|enumerate|reversed)\([^()]*\b{name}\b| in {name}\b", source)
        if isinstance(node, ast.Dict) and "for " in source:
            _deepen_dict(node, source)
        elif isinstance(node, ast.List | ast.Tuple) and is_counted and _are_alike(node.elts):
            node.elts.insert(1, _squared(node.elts[:1], node.elts[1:2])[0])
        deeper[name] = (
            ast.unparse(node) if ast.dump(node) != ast.dump(ast.parse(line, mode="eval").body) else line
        )
    return deeper


def _deepen_dict(node: ast.Dict, source: str) -> None:
    """For keys such as `W1`, `b1`, `W2`, unless the solution spells out the last ones."""
    keys = [_NUMBERED.fullmatch(str(getattr(key, "value", ""))) for key in node.keys]
    entries = [(key[1], int(key[2]), value) for key, value in zip(keys, node.values, strict=True) if key]
    numbers = sorted({number for _, number, _ in entries})
    if len(entries) < len(keys) or len(numbers) < 2:
        return
    if any(f"'{stem}{number}'" in source for stem, number, _ in entries if number == numbers[-1]):
        return
    first, second = ([each for each in entries if each[1] == number] for number in numbers[:2])
    values = _squared([value for *_, value in first], [value for *_, value in second])
    added = [(stem, number + 1, value) for (stem, number, _), value in zip(first, values, strict=True)]
    later = [(stem, number + 1, value) for stem, number, value in entries if number != numbers[0]]
    node.keys = [ast.Constant(f"{stem}{number}") for stem, number, _ in (*first, *added, *later)]
    node.values = [value for *_, value in (*first, *added, *later)]


def _are_alike(layers: list[ast.expr]) -> bool:
    """Whether they hold arrays in the same arrangement."""
    outlines = {tuple(map(len, _shapes([layer]))) for layer in layers}
    return len(layers) > 1 and len(outlines) == 1 and outlines != {()}


def _shapes(values: list[ast.expr]) -> list[list[ast.expr]]:
    slices = (node.slice for value in values for node in ast.walk(value) if isinstance(node, ast.Subscript))
    return [each.elts if isinstance(each, ast.Tuple) else [each] for each in slices]


def _squared(first: list[ast.expr], second: list[ast.expr]) -> list[ast.expr]:
    """A copy of the first layer that takes as many inputs as it gives outputs."""
    copies = copy.deepcopy(first)
    shared = {ast.unparse(size) for shape in _shapes(second) for size in shape} - {"1"}
    own = {ast.unparse(size) for shape in _shapes(first) for size in shape} - shared - {"1"}
    # The weights are the array that has both sizes. What the second layer has in the same place is a batch.
    partners = [
        (ast.unparse(size), other)
        for shape, next_shape in zip(_shapes(first), _shapes(second), strict=False)
        for size in shape
        for other, theirs in zip(shape, next_shape, strict=False)
        if ast.unparse(size) in own and ast.unparse(other) in shared - {ast.unparse(theirs)}
    ]
    outputs = dict(partners)
    for shape in _shapes(copies):
        shape[:] = [outputs.get(ast.unparse(size), size) for size in shape]
    return copies
