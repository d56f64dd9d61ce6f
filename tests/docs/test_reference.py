"""Generates the reference pages from the code. `REFRESH_DOCS=1 pytest tests/docs` writes them."""

import inspect
import os
import re
from importlib import import_module

import click
import pytest

from deltagrade.cli import app
from deltagrade_spec import catalogue
from support.authoring import DOCS

NOTE = "This page is generated from the code. To rewrite it, run `REFRESH_DOCS=1 pytest tests/docs`."
PUBLIC_MODULES = (
    "deltagrade",
    "deltagrade.gradebook",
    "deltagrade.export",
    "deltagrade.testing",
    "deltagrade_spec",
)


def commands():
    root = click.Context(app, info_name="deltagrade", terminal_width=110)
    parts = ["# Commands", NOTE, f"```text\n{app.get_help(root)}\n```"]
    for name in app.list_commands(root):
        command = app.get_command(root, name)
        parts += [f"## {name}", f"```text\n{command.get_help(click.Context(command, root, name))}\n```"]
    return "\n\n".join(parts) + "\n"


def signature(name, function):
    """Types go by their bare names, since the modules that define them differ between versions of Python."""
    text = re.sub(r"\b(?:[a-z_]\w*\.)+(?=[A-Za-z])", "", str(inspect.signature(function)))
    return name + re.sub(r"(: |-> )'([^']*)'", r"\1\2", text)


def entry(name, value):
    parts = [f"### {name}"]
    if inspect.isfunction(value):
        parts.append(f"```python\n{signature(name, value)}\n```")
    elif not inspect.isclass(value):
        return parts
    # A dataclass with no docstring is given its signature as one.
    if value.__doc__ and not value.__doc__.startswith(f"{name}("):
        parts.append(inspect.cleandoc(value.__doc__))
    if inspect.isclass(value):
        members = [f"- `{field}`" for field in inspect.get_annotations(value) if not field.startswith("_")]
        for key, member in vars(value).items():
            if not key.startswith("_") and (inspect.isroutine(member) or isinstance(member, property)):
                shown = signature(key, getattr(value, key)) if inspect.isroutine(member) else key
                summary = " ".join((member.__doc__ or "").split("\n\n")[0].split())
                members.append(f"- `{shown}` {summary}".rstrip())
        parts.append("\n".join(members))
    return filter(None, parts)


def python_api():
    parts = ["# Python API", NOTE]
    for module in map(import_module, PUBLIC_MODULES):
        parts.append(f"## `{module.__name__}`")
        for name in sorted(module.__all__, key=str.swapcase):
            parts += entry(name, getattr(module, name))
    return "\n\n".join(parts) + "\n"


@pytest.mark.parametrize(
    ("name", "generate"), [("commands", commands), ("python-api", python_api), ("laws", catalogue.page)]
)
def test_the_page_is_current(name, generate):
    page, text = DOCS / f"reference/{name}.md", generate()
    if os.environ.get("REFRESH_DOCS"):
        page.write_text(text, encoding="utf-8")
    assert page.read_text(encoding="utf-8") == text, "Run `REFRESH_DOCS=1 pytest tests/docs`."
