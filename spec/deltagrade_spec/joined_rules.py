"""Several rules as one, so that one assignment can mark them all."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from deltagrade_spec.judging import Call, Case
from deltagrade_spec.laws import Law
from deltagrade_spec.models import Model, Signature
from deltagrade_spec.rules import Rule


def joined_rule(name: str, parts: Mapping[str, Rule]) -> Rule:
    """Each part's roles, laws and conventions get its key in front. Mistakes and variants keep their names.

    Mistakes of one name must mean the same in each part, and no judge may ask for further calls.
    """
    if not parts or not all(isinstance(key, str) and key.isidentifier() for key in parts):
        raise ValueError(f"Each loss needs a name that can begin a function's name, unlike {list(parts)}.")
    roles = {key: part.model.roles() for key, part in parts.items()}
    signatures: dict[str, Signature] = {}
    methods: dict[str, Any] = {"roles": classmethod(lambda cls: signatures)}
    for key, part in parts.items():
        signatures |= {f"{key}_{role}": signature for role, signature in roles[key].items()}
        methods |= _methods(key, roles[key], part.model)
    conventions = {
        f"{key}_{each}": part.conventions[each] for key, part in parts.items() for each in part.conventions
    }
    rule = Rule(name, type("Joined", (Model,), methods), conventions)
    for key, part in parts.items():
        rule.laws |= {law.id: law for law in (_renamed(key, law) for law in part.laws.values())}
        for mistake in part.mistakes.values():
            earlier = rule.mistakes[mistake.name].models if mistake.name in rule.mistakes else ()
            models = (rule.model.but(**_methods(key, roles[key], model)) for model in mistake.models)
            rule.mistakes[mistake.name] = replace(mistake, models=(*earlier, *models))
        for variant, model in part.variants.items():
            rule.variants[variant] = rule.variants.get(variant, rule.model).but(
                **_methods(key, roles[key], model)
            )
    return rule


class _OwnConventions(Mapping[str, str]):
    """One part's conventions under their own names. It looks up only those that the part asks for."""

    def __init__(self, key: str, conventions: Mapping[str, str]) -> None:
        self._prefix, self._conventions = f"{key}_", conventions

    def __getitem__(self, name: str) -> str:
        return self._conventions[self._prefix + name]

    def __iter__(self) -> Iterator[str]:
        return (
            name.removeprefix(self._prefix) for name in self._conventions if name.startswith(self._prefix)
        )

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _methods(key: str, roles: Iterable[str], model: type[Model]) -> dict[str, Callable[..., Any]]:
    """For each of the part's roles, a method of the joined model that hands the call to `model`."""

    def method(role: str) -> Callable[..., Any]:
        return lambda joined, *args: getattr(model(_OwnConventions(key, joined.conventions)), role)(*args)

    return {f"{key}_{role}": method(role) for role in roles}


def _renamed(key: str, law: Law) -> Law:
    def body(drawn: Any, conventions: Mapping[str, str]) -> Case:
        case = law.case(drawn, _OwnConventions(key, conventions))
        return replace(case, calls=tuple(Call(f"{key}_{call.role}", call.args) for call in case.calls))

    return replace(law, id=f"{key}-{law.id}".replace("_", "-"), role=f"{key}_{law.role}", body=body)
