"""What an inspection finds. `inspect --json` prints it field for field."""

import textwrap
from dataclasses import dataclass, field
from typing import Literal

Conclusion = Literal["correct", "wrong", "undecided"]


@dataclass
class Inspection:
    """The verdict on a notebook, and the evidence for it."""

    rule: str
    verdict: Conclusion
    reason: str
    entry_point: str | None = None
    """The function, method or top-level loop that was judged."""
    conventions: dict[str, str] = field(default_factory=dict)
    binding: str = ""
    """How to call it, as the text of an assignment.toml."""
    mistake: str | None = None
    counterexample: str | None = None
    cases: int = 0
    notes: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    """Attempts to reach what is off limits."""

    def __str__(self) -> str:
        parts = [f"{self.verdict}: {self.reason}"]
        facts = {"entry point": self.entry_point, "mistake": self.mistake, **self.conventions}
        parts.append("\n".join(f"{name:<12} {value}" for name, value in facts.items() if value))
        for title, text in (("Counterexample", self.counterexample), ("Binding", self.binding)):
            parts.append(f"{title}:\n{textwrap.indent(text.strip(), '    ')}" if text else "")
        parts.append("\n".join(f"Note: {note}" for note in self.notes))
        return "\n\n".join(filter(None, parts))
