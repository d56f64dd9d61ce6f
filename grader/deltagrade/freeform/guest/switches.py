"""What the source shows that a loop might do under other settings, or in rounds that were not saved."""

import ast
import builtins
from collections import defaultdict
from collections.abc import Iterator

from deltagrade.freeform.guest.structure import (
    Loop,
    Structure,
    ancestors,
    assigned,
    names_in,
    parameters_of,
    read_code,
    walk,
)
from deltagrade.freeform.protocol import Update

Flows = defaultdict[str, set[str]]


def find_switch(structure: Structure, loop: Loop, data: set[str]) -> str:
    """The text of a choice that settings make, and that may turn the loop into another rule.

    `data` names its rows and targets, where they are known.
    """

    def updates(nodes: list[ast.AST]) -> set[Update]:
        return set(structure.reach(read_code(nodes, loop.owner)).updates)

    judged = updates(loop.code.nodes)  # Read again, since instrumenting has changed their text.
    choices = [*_inner_tests(structure, loop, data), *_chosen_functions(structure, loop)]
    for test, arms in _forks([loop.definition] if loop.definition else []):
        if updates(arms) - judged:
            choices.append(test)
    return ast.unparse(choices[0])[:100] if choices else ""


def find_reset(structure: Structure, loop: Loop, weights: set[str]) -> str:
    """A statement by which some rounds set the weights afresh."""
    flows = _flows(structure, structure.reach(loop.code).nodes)
    for test, arms in _forks(loop.code.nodes):
        for node in walk(arms if "None" not in ast.unparse(test) else []):
            match node:
                case ast.Assign([ast.Name(name) | ast.Attribute(attr=name)], value) if name in weights:
                    if name not in ancestors(names_in(value), flows):
                        return ast.unparse(node)[:100]
    return ""


def _inner_tests(structure: Structure, loop: Loop, data: set[str]) -> Iterator[ast.expr]:
    """Tests that come out the same in every round, and whose arms do more than report."""
    reach = structure.reach(loop.code)
    flows, parts = _flows(structure, reach.nodes), list(walk(reach.nodes))
    counters = [
        part.target for part in parts if isinstance(part, ast.For | ast.comprehension | ast.AugAssign)
    ]
    moving = (data | reach.updated | loop.counters).union(*map(assigned, counters))
    for node in reach.nodes:
        # A helper's flag that every call spells out is part of the code, and no setting.
        spelled = {name for name in parameters_of(node) if not flows[name]} - {"self"}
        for test, arms in _forks([node]):
            names = names_in(test)
            settled = moving.isdisjoint(ancestors(names, flows)) and not names <= spelled
            if settled and not any("shuf" in name for name in names) and _acts(structure, arms):
                yield test


def _acts(structure: Structure, arms: list[ast.AST]) -> bool:
    acting = ast.Assign | ast.AugAssign | ast.Return | ast.Continue
    return (
        any(isinstance(arm, ast.expr) for arm in arms)
        or any(isinstance(part, acting) for part in walk(arms))
        or bool(structure.reach(read_code(arms, "")).updated)
    )


def _chosen_functions(structure: Structure, loop: Loop) -> Iterator[ast.expr]:
    """Functions that are passed in or looked up, such as an activation."""
    nodes = structure.reach(loop.code).nodes
    passed = {name for node in (loop.definition, *nodes) for name in parameters_of(node)}
    for call in walk(nodes):
        if isinstance(call, ast.Call):
            text = ast.unparse(call.func)
            ordinary = text in structure.functions or hasattr(builtins, text)
            values = [] if ordinary else structure.values.get(text, [])
            if (
                isinstance(call.func, ast.Subscript | ast.Call)
                or text in passed
                or len({value.source for value in values}) > 1
                or any(value.is_chosen for value in values)
            ):
                yield call.func


def _forks(nodes: list[ast.AST]) -> Iterator[tuple[ast.expr, list[ast.AST]]]:
    for node in walk(nodes):
        match node:
            case ast.If(test, body, orelse):
                yield test, [*body, *orelse]
            case ast.IfExp(test, first, second):
                yield test, [first, second]
            case ast.Match(subject, cases):
                yield subject, [*cases]


def _flows(structure: Structure, nodes: list[ast.AST]) -> Flows:
    """The names from which each is made, through assignments, arguments, results and tests."""
    flows: Flows = defaultdict(set)
    for node in walk(nodes):
        match node:
            case ast.Assign(targets, value):
                for name in (name for target in targets for name in assigned(target)):
                    flows[name] |= names_in(value)
            case ast.FunctionDef(name):
                flows[name] |= names_in(node)
            case ast.If(test):
                for part in ast.walk(node):
                    for name in assigned(part.targets[0]) if isinstance(part, ast.Assign) else ():
                        flows[name] |= names_in(test)
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), arguments, keywords):
                for code in structure.functions.get(name, []):
                    parameters = [each for each in parameters_of(code.nodes[0]) if each != "self"]
                    for parameter, value in zip(parameters, arguments, strict=False):
                        flows[parameter] |= names_in(value)
                    for keyword in keywords:
                        for parameter in [keyword.arg] if keyword.arg else parameters:
                            flows[parameter] |= names_in(keyword.value)
    return flows
