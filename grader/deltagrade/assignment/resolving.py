"""Joining an assignment's settings to its rule: roles to calls, and conventions to choices."""

import builtins
import sys
import traceback
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path

import numpy as np

from deltagrade.assignment.call_names import called_names, free_names
from deltagrade.assignment.loading import SETTINGS_FILE
from deltagrade.assignment.settings import RoleSettings
from deltagrade.core.deck import Role
from deltagrade.core.marking.binding import BIAS_LAYOUTS, WEIGHT_KINDS, bias_names
from deltagrade.errors import InputError, suggestion
from deltagrade_spec.rules import Rule, shipped_rule, shipped_rules


class Unbound(InputError):
    """A law needs something that the calls do not provide."""

    def __init__(self, key: str, problem: str) -> None:
        self.problem = f"`{key}` {problem}"
        super().__init__(f"{SETTINGS_FILE}: {self.problem}")


def refuse(key: str, problem: str) -> InputError:
    """The error to raise for a key of assignment.toml."""
    return InputError(f"{SETTINGS_FILE}: `{key}` {problem}")


def load_rule(name: str, folder: Path) -> Rule:
    """The shipped rule of this name, or the `rule` that a Python file in `folder` defines."""
    if not name.endswith(".py"):
        if name not in shipped_rules():
            advice = suggestion(name, [*shipped_rules(), "laws.py"])
            raise refuse("rule", f"names {name!r}, which is not a rule. {advice}")
        return shipped_rule(name)
    path = folder / name
    spec = spec_from_file_location("assignment_laws", path)
    if not (path.is_file() and spec and spec.loader):
        raise refuse("rule", f"names {name!r}, which is not a file in {folder}.")
    sys.modules[spec.name] = module = module_from_spec(spec)
    sys.path.append(str(folder))  # So that it can import the modules beside it.
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except Exception as error:
        raise failure_in(path, error) from None
    finally:
        sys.path.remove(str(folder))
    if not isinstance(rule := getattr(module, "rule", None), Rule):
        raise InputError(f"{path} must define `rule`, a deltagrade_spec.Rule.")
    roles = rule.model.roles()
    for law in rule.laws.values():
        if law.role not in roles:
            raise InputError(
                f"{path}: the law {law.id} is about {law.role!r}, which is not a role. "
                + suggestion(law.role, roles)
            )
    return rule


def failure_in(path: Path, error: Exception) -> InputError:
    """An error in an instructor's laws, with their own lines and none of ours."""
    frames = traceback.extract_tb(error.__traceback__)
    own = traceback.format_list([frame for frame in frames if Path(frame.filename).parent == path.parent])
    return InputError(f"{path} failed:\n{''.join([*own, *traceback.format_exception_only(error)]).rstrip()}")


def resolve_conventions(rule: Rule, chosen: Mapping[str, str | list[str]]) -> dict[str, list[str]]:
    """The allowed choices for every convention. `any` allows all that share one way of calling."""
    known = {"bias": BIAS_LAYOUTS, **rule.conventions}
    allowed = {name: [choices[0]] for name, choices in known.items()}
    for name, given in chosen.items():
        key = f"conventions.{name}"
        if name not in known:
            raise refuse(key, f"is not a convention of {rule.name}. {suggestion(name, known)}")
        given = given.lower() if isinstance(given, str) else [choice.lower() for choice in given]
        if given in ("any", ["any"]):
            given = [choice for choice in known[name] if choice != "separate"]
        allowed[name] = [given] if isinstance(given, str) else given
        for choice in allowed[name] or [""]:
            if choice not in known[name]:
                raise refuse(key, f"cannot be {choice!r}. {suggestion(choice, known[name])}")
    kinds = {kind for role in rule.model.roles().values() for kind in role.parameters.values()}
    if allowed["bias"] != ["first"] and not kinds.intersection(WEIGHT_KINDS):
        raise refuse(
            "conventions.bias", f"cannot be moved in {rule.name}. Rearrange the weights in each `call`."
        )
    if "separate" in allowed["bias"] and len(allowed["bias"]) > 1:
        raise refuse("conventions.bias", "cannot leave `separate` open, because it changes the calls.")
    return allowed


def resolve_roles(rule: Rule, settings: Mapping[str, RoleSettings], bias: str) -> dict[str, Role]:
    """Each role with its call checked, and with all the functions that it builds on."""
    signatures = rule.model.roles()
    roles: dict[str, Role] = {}
    for name, role in settings.items():
        if name not in signatures:
            raise refuse(f"roles.{name}", f"is not a role of {rule.name}. {suggestion(name, signatures)}")
        signature = signatures[name]
        biases = bias_names(signature.parameters) if bias == "separate" else {}
        arguments = [each for name in signature.parameters for each in (name, biases.get(name)) if each]
        code = role.call or f"{name}({', '.join(arguments)})"
        names = called_names(code)
        for unknown in sorted(set(free_names(code)) - {*names, *arguments}):
            raise refuse(
                f"roles.{name}.call",
                f"uses `{unknown}`, which is not one of the role's arguments: {', '.join(arguments)}.",
            )
        if not names:
            raise refuse(f"roles.{name}.call", "calls nothing that a student writes.")
        roles[name] = Role(code, names, signature.parameters, signature.result)
    _link_upstream(roles, settings)
    return roles


def _link_upstream(roles: dict[str, Role], settings: Mapping[str, RoleSettings]) -> None:
    for name, role in settings.items():
        for helper in role.builds_on:
            if helper not in roles:
                raise refuse(
                    f"roles.{name}.builds_on",
                    f"names {helper!r}, which is not a role here. {suggestion(helper, roles)}",
                )
    graph = TopologicalSorter({name: role.builds_on for name, role in settings.items()})
    try:
        order = list(graph.static_order())
    except CycleError as cycle:
        raise refuse("builds_on", f"goes round in a circle: {' → '.join(cycle.args[1])}.") from None
    for name in order:
        helpers = [roles[helper] for helper in settings[name].builds_on]
        reached = [function for helper in helpers for function in (*helper.upstream, helper.names[0])]
        # Two roles may be methods of one class, which cannot stand in for itself.
        roles[name].upstream = [each for each in dict.fromkeys(reached) if each not in roles[name].names]


def refuse_unwatchable(forbidden: Sequence[str]) -> None:
    """Refuses a forbidden name whose use could never be noticed, since the handout announces the ban."""
    for name in forbidden:
        first, *rest = name.split(".")
        home: object = np if first == "numpy" else None
        for part in rest if home else ():
            if not hasattr(home, part):
                nearest = suggestion(part, [each for each in dir(home) if not each.startswith("_")])
                raise refuse("forbidden", f"names {name!r}, which numpy does not have. {nearest[:200]}")
            home = getattr(home, part)
        if isinstance(home if rest else getattr(np, name, None), np.ufunc) and not hasattr(builtins, name):
            raise refuse(
                "forbidden", f"names {name!r}, but calls to numpy's ufuncs, like operators, cannot be seen."
            )
        if not rest and not (hasattr(np, name) or hasattr(np.linalg, name) or hasattr(builtins, name)):
            for nearest in get_close_matches(name, [*np.linalg.__all__, "sklearn"], n=1, cutoff=0.8):
                if nearest != name and not find_spec(name):
                    raise refuse(
                        "forbidden",
                        f"names {name!r}. Did you mean {nearest!r}? If not, add its package in front.",
                    )
