"""Runs the tutorial as a reader would. `REFRESH_DOCS=1 pytest tests/docs` writes the real output into the page.

A `console` block holds commands, each after `$ ` and followed by its output. A block whose opening line has
`title="NAME"` is saved as that file.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from support.authoring import DOCS

PAGE = DOCS / "instructors/tutorial.md"
BLOCK = re.compile(r"^```([^\n]*)\n(.*?)^```", re.M | re.S)


def transcript(command, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    run = subprocess.run(
        command,
        shell=True,
        cwd=folder,
        env=os.environ | {"PATH": path, "COLUMNS": "110", "PYTHONUTF8": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert run.returncode == 0, f"{command}\n{run.stdout}"
    return "".join(f"{line.rstrip()}\n" for line in [f"$ {command}", *run.stdout.splitlines()])


def test_the_tutorial_shows_what_its_commands_print(tmp_path):
    def followed(block):
        opening, body = block.groups()
        if title := re.search(r'title="(.+)"', opening):
            (tmp_path / title[1]).write_text(body, encoding="utf-8")
        elif opening == "console":
            body = "".join(transcript(command, tmp_path) for command in re.findall(r"^\$ (.*)", body, re.M))
        return f"```{opening}\n{body}```"

    actual = BLOCK.sub(followed, PAGE.read_text(encoding="utf-8"))
    if os.environ.get("REFRESH_DOCS"):
        PAGE.write_text(actual, encoding="utf-8")
    assert PAGE.read_text(encoding="utf-8") == actual, "Run `REFRESH_DOCS=1 pytest tests/docs`."
    assert (tmp_path / "upload.csv").is_file()
