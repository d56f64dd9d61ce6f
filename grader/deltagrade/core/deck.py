"""A deck: the cases, judges and settings that marking needs, as plain data. A whole class shares one."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from itertools import product
from typing import Any

FORMAT = 2


@dataclass
class Limits:
    """What a notebook may use. Seconds are CPU time."""

    call_seconds: float = 2.0
    statement_seconds: float = 10.0
    notebook_seconds: float = 60.0
    memory_mb: int = 1024


@dataclass
class Question:
    """A written question, which a person marks."""

    id: str
    prompt: str
    points: float


@dataclass
class Role:
    """One job in a rule, such as predicting, and the call through which a student's code does it."""

    code: str
    """How the role is called: Python that ends in the result's expression."""
    names: list[str]
    """What the student must define for it. The first is the function that feedback speaks of."""
    parameters: dict[str, str]
    result: list[str]
    upstream: list[str] = field(default_factory=list)
    """Every function that it may build on, directly or not."""


@dataclass
class CaseSet:
    """A law's cases under the conventions in `when`."""

    when: dict[str, str]
    cases: list[Any]
    traces: dict[str, list[float | str | None]]
    """How each form of a known mistake, `name#form`, does on the witnesses, if it fails any."""


@dataclass
class Check:
    """One law with its points and cases. `alone` is false if a constant answer could satisfy the law."""

    id: str
    claim: str
    role: str
    function: str
    points: float
    alone: bool
    case_sets: list[CaseSet]


@dataclass
class KnownMistake:
    """What a student is told of a mistake, and the symptom that identifies it if traces cannot."""

    explanation: str
    symptom: str | None = None


@dataclass
class Deck:
    """Everything that is needed to mark an assignment without its folder, Hypothesis or the reference."""

    assignment: str
    title: str
    fingerprint: str
    roles: dict[str, Role]
    checks: list[Check]
    conventions: dict[str, list[str]]
    """The choices that are allowed. With more than one, the student may take any, consistently."""
    judges: dict[str, str]
    mistakes: dict[str, KnownMistake]
    limits: Limits = field(default_factory=Limits)
    packages: list[str] = field(default_factory=list)
    forbidden: list[str] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    prelude: str = ""
    """The handout's imports, which stand even if a student deletes their cell."""

    free_form: bool = False
    """Notebooks follow no template. The one check is named after the rule, and inspection decides it."""

    # A public deck leaves the rest empty.
    helpers: dict[str, str] = field(default_factory=dict)
    """The solution's source for each function that others build on, for follow-through marks."""
    files: dict[str, str] = field(default_factory=dict)
    """The assignment's data files, in base 64."""
    handout: list[str] = field(default_factory=list)
    solution: str = ""
    format: int = FORMAT

    @property
    def max_score(self) -> float:
        return sum(check.points for check in self.checks)

    @property
    def functions(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for role in self.roles.values() for name in role.names))

    def convention_choices(self) -> list[dict[str, str]]:
        """Each way of taking one allowed choice for every convention."""
        return [dict(zip(self.conventions, c, strict=True)) for c in product(*self.conventions.values())]

    def to_json(self) -> str:
        return json.dumps(self, default=vars, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str | bytes) -> Deck:
        """Reads a deck of this format or of any earlier one."""
        raw = json.loads(text)
        if raw["format"] > FORMAT:
            raise ValueError("This deck was drawn by a newer deltagrade. Upgrade to use it.")
        if raw["format"] == 1:
            for check in raw["checks"]:
                check["case_sets"] = check.pop("hands")
        raw["format"] = FORMAT
        parts = {
            "roles": {name: Role(**role) for name, role in raw["roles"].items()},
            "checks": [
                Check(**check | {"case_sets": [CaseSet(**case_set) for case_set in check["case_sets"]]})
                for check in raw["checks"]
            ],
            "mistakes": {name: KnownMistake(**mistake) for name, mistake in raw["mistakes"].items()},
            "limits": Limits(**raw["limits"]),
            "questions": [Question(**question) for question in raw["questions"]],
        }
        return cls(**raw | parts)
