"""Prints docs/reference/laws.md, so that the page cannot drift from the spec."""

import sys

from deltagrade_spec.rules import Rule, shipped_rule, shipped_rules

_INTRODUCTION = """\
# The laws

Every law, convention and known mistake of the shipped rules. Each rule has an assignment of the same name,
whose `assignment.toml` chooses among its laws. A law marked † could be met by a constant or an idle function,
so it pays only when another law on the same function passes. The first choice of a convention is its default.

This page is written by `python -m deltagrade_spec.catalogue > docs/reference/laws.md`, and a test keeps it current.
"""


def page() -> str:
    """Every shipped rule's laws and mistakes, as Markdown."""
    return "\n".join([_INTRODUCTION, *(_section(shipped_rule(name)) for name in shipped_rules())])


def _section(rule: Rule) -> str:
    signatures = rule.model.roles()
    lines = [f"## {rule.name}", "", "| Role | Law | Statement |", "|---|---|---|"]
    for law in rule.laws.values():
        role = f"{law.role}({', '.join(signatures[law.role].parameters)})"
        lines.append(f"| `{role}` | `{law.id}`{'' if law.alone else ' †'} | {_cell(law.claim)} |")
    if rule.conventions:
        lines += ["", "| Convention | Choices |", "|---|---|"]
        lines += [f"| `{name}` | {', '.join(choices)} |" for name, choices in rule.conventions.items()]
    lines += ["", "| Known mistake | What the student is told |", "|---|---|"]
    lines += [f"| `{mistake.name}` | {_cell(mistake.explanation)} |" for mistake in rule.mistakes.values()]
    return "\n".join([*lines, ""])


def _cell(text: str) -> str:
    return text.replace("|", "\\|")


if __name__ == "__main__":
    sys.stdout.buffer.write(page().encode())
