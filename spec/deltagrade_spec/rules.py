"""A rule gathers what is known about one learning system: its model, laws, mistakes and fair variants."""

import inspect
import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from hypothesis.strategies import SearchStrategy

from deltagrade_spec.judging import Case
from deltagrade_spec.laws import Law
from deltagrade_spec.models import Model

Methods = Mapping[str, Callable[..., Any]]


@dataclass(frozen=True)
class Mistake:
    """A known misunderstanding, with models that make it so that it can be recognised."""

    name: str
    explanation: str
    """The misunderstanding, addressed to the student, without the code that mends it."""
    models: tuple[type[Model], ...]
    """The ways in which the mistake behaves."""
    symptom: str | None
    """If set, it is also recognised when every miss of a function has this symptom."""


@dataclass
class Rule:
    """One learning rule: its right answer, its conventions, and the laws, mistakes and variants on it."""

    name: str
    model: type[Model]
    conventions: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The choices for each convention. The first is the default."""
    laws: dict[str, Law] = field(default_factory=dict)
    mistakes: dict[str, Mistake] = field(default_factory=dict)
    variants: dict[str, type[Model]] = field(default_factory=dict)

    @property
    def defaults(self) -> dict[str, str]:
        return {name: choices[0] for name, choices in self.conventions.items()}

    def law(
        self,
        role: str,
        strategy: SearchStrategy[Any] | None = None,
        *,
        examples: Iterable[Any] = (),
        count: int = 60,
        alone: bool = True,
        optional: tuple[str, ...] = (),
        needs: tuple[str, ...] = (),
    ) -> Callable[[Callable[..., Case]], Law]:
        """Declare a law. The function's name is its id, and its docstring is its claim.

        It takes a drawn value and, if it wants them, the conventions. An example that is a value is in the
        self-check too. One that is a strategy or an edge is drawn once for each deck.
        """

        def declare(body: Callable[..., Case]) -> Law:
            claim = " ".join((inspect.getdoc(body) or body.__name__).split())
            name = body.__name__.replace("_", "-")
            self.laws[name] = Law(
                name, claim, role, body, strategy, tuple(examples), count, alone, optional, needs
            )
            return self.laws[name]

        return declare

    def mistake(
        self,
        name: str,
        explanation: str,
        *forms: Methods,
        symptom: str | None = None,
        **methods: Callable[..., Any],
    ) -> None:
        """Declare a mistake as the methods that it replaces. `forms` are further ways of making it."""
        models = tuple(self.model.but(**form) for form in (methods, *forms) if form)
        self.mistakes[name] = Mistake(name, explanation, models, symptom)

    def variant(self, name: str, **methods: Callable[..., Any]) -> None:
        """Declare another way of being right, which every law must accept."""
        self.variants[name] = self.model.but(**methods)

    def extended(self) -> "Rule":
        """A copy to which an instructor can add without changing the original."""
        return replace(self, laws=dict(self.laws), mistakes=dict(self.mistakes), variants=dict(self.variants))


def shipped_rules() -> list[str]:
    """Every sub-package but `judging` is a rule."""
    packages = [found.name for found in pkgutil.iter_modules([str(Path(__file__).parent)]) if found.ispkg]
    return [name.replace("_", "-") for name in packages if name != "judging"]


def shipped_rule(name: str) -> Rule:
    """The rule of this name, which is one of `shipped_rules()`."""
    package = import_module(f"deltagrade_spec.{name.replace('-', '_')}")
    # Importing a module declares its laws, mistakes or variants on the rule.
    for module in pkgutil.iter_modules(package.__path__):
        import_module(f"{package.__name__}.{module.name}")
    rule: Rule = package.model.rule
    return rule
