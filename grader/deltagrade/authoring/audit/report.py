"""What an audit finds, and how it reads."""

import textwrap
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

Judgement = Literal["equivalent", "lawful", "untested", "weakness"]


@dataclass
class Assurance:
    """One thing that a fair assignment does. It holds if there are no problems."""

    claim: str
    problems: list[str] = field(default_factory=list)


@dataclass
class Survivor:
    """A mutant of the solution that kept all its marks."""

    function: str
    cell: int
    diff: str
    judgement: Judgement
    evidence: str
    law: str | None = None
    """For a weakness, a law that would catch it."""


@dataclass
class Audit:
    """Everything that an audit found about one assignment."""

    assignment: str
    assurances: list[Assurance]
    notes: list[str] = field(default_factory=list)
    spare_laws: list[str] = field(default_factory=list)
    """Laws that could be marked through the same calls, and are not."""
    mutants: int = 0
    survivors: list[Survivor] = field(default_factory=list)

    @property
    def weaknesses(self) -> list[Survivor]:
        return [survivor for survivor in self.survivors if survivor.judgement == "weakness"]

    @property
    def passed(self) -> bool:
        return not self.weaknesses and not any(assurance.problems for assurance in self.assurances)


def assurance_as_text(assurance: Assurance) -> str:
    """The claim, marked `ok` or `FAILED`, above its problems."""
    details = [textwrap.indent(problem, " " * 8) for problem in assurance.problems]
    return "\n".join([f"{'FAILED' if details else 'ok':8}{assurance.claim}", *details])


def as_text(audit: Audit) -> str:
    """The audit as the command prints it."""
    lines = [assurance_as_text(assurance) for assurance in audit.assurances]
    if audit.mutants:
        counts = Counter(survivor.judgement for survivor in audit.survivors)
        untested = f"{counts['untested']} untested, " if counts["untested"] else ""
        lines.append(
            f"{'FAILED' if audit.weaknesses else 'ok':8}{audit.mutants} mutants of the solution: "
            f"{audit.mutants - len(audit.survivors)} lose marks, {counts['equivalent']} equivalent, "
            f"{counts['lawful']} lawful, {untested}{counts['weakness']} wrong but unnoticed."
        )
    for survivor in sorted(audit.survivors, key=lambda survivor: survivor.judgement == "weakness"):
        lines += [
            f"\n{survivor.judgement.upper()}: a survivor in `{survivor.function}`, cell {survivor.cell}",
            textwrap.indent(survivor.diff, "    "),
            textwrap.indent(survivor.evidence, "  "),
        ]
    if audit.spare_laws:
        lines.append(f"\nLaws that could be marked, and are not: {', '.join(audit.spare_laws)}.")
    lines += [f"\nNote: {note}" for note in audit.notes]
    verdict = "passes the audit" if audit.passed else "is not ready to release"
    return "\n".join([*lines, f"\n{audit.assignment} {verdict}."])
