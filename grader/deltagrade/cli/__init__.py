"""The command line. Each command lives in its own module and imports what it needs when it runs."""

import io
import sys
import traceback
from importlib import import_module

import click

from deltagrade.errors import GraderFault, InputError
from deltagrade.terminal import say

# Each name is a module of this package with a `command`.
COMMANDS = (
    "demo",
    "list",
    "new",
    "audit",
    "release",
    "check",
    "grade",
    "feedback",
    "review",
    "accept",
    "share",
    "merge",
    "export",
    "deadline",
    "extend",
    "override",
    "reweight",
    "explain",
    "similar",
    "gradescope",
    "inspect",
)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="deltagrade")
def app() -> None:
    """Grade notebooks on the early neural learning rules by mathematical law.

    ASSIGNMENT is a shipped name or a folder. RESULTS is the folder that `grade` wrote. STUDENT is an id or a name.
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # A legacy locale cannot print η.
    try:
        app(prog_name="deltagrade")
    except (InputError, OSError) as error:
        about_a_file = (
            isinstance(error, OSError) and error.filename and f"{error.filename}: {error.strerror}."
        )
        say(f"deltagrade: {about_a_file or error}", stderr=True)
        sys.exit(2)
    except GraderFault as fault:
        say(f"deltagrade: {fault}", stderr=True)
        sys.exit(3)
    except Exception:
        say(f"{traceback.format_exc()}deltagrade: this is a fault of the grader.", stderr=True)
        sys.exit(3)
