"""The Python that notebooks run under: the grader's own, or another that matches the students'."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from deltagrade.errors import InputError
from deltagrade.sandbox import library_paths

ANSWER_SECONDS = 60

# What a notebook's process imports, and what to install for each.
_FOR_RUNNING = {"numpy": "numpy>=2", "msgspec": "msgspec", "IPython": "ipython"}
_FOR_CONFINING = {
    "linux": {"py_landlock": "py-landlock", "pyseccomp": "pyseccomp"},
    "darwin": {"nono_py": "nono-py"},
}
# Any Python can read this.
_ASK = """
import sys
if sys.version_info < (3, 11):
    sys.exit("it is Python %d.%d" % sys.version_info[:2])
sys.path[:] = filter(None, sys.path)
import runpy
runpy.run_path(sys.argv[1])["report"](sys.argv[2:])
"""


@dataclass(frozen=True)
class Interpreter:
    """An executable, and the folders that it loads code from."""

    executable: str
    library_path: list[str]
    shared_libraries: list[str]


def own_interpreter() -> Interpreter:
    """The one that is running."""
    return Interpreter(sys.executable, library_paths.library_path(), library_paths.shared_libraries())


def find_interpreter(python: str | Path, *, confined: bool) -> Interpreter:
    """An executable, a command or an environment's folder. Raises InputError unless it can run notebooks."""
    given = os.path.expanduser(python)
    candidates = [given, *(os.path.join(given, end) for end in ("bin/python", "Scripts/python", "python"))]
    command = next(filter(None, map(shutil.which, [*map(os.path.abspath, candidates), given])), None)
    if not command:
        raise InputError(f"There is no Python at {python}. Give --python an interpreter or its environment.")
    needed = _FOR_RUNNING | (_FOR_CONFINING.get(sys.platform, {}) if confined else {})
    refusal = f"{python} cannot run notebooks: {{}}. Give --python a Python of version 3.11 or later."
    try:
        answer = subprocess.run(
            [command, "-E", "-c", _ASK, library_paths.__file__, *needed],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=ANSWER_SECONDS,
            check=True,
        )
        executable, library_path, shared_libraries, missing = json.loads(answer.stdout.splitlines()[-1])
    except subprocess.CalledProcessError as error:
        said = error.stderr.decode(errors="replace").strip().rpartition("\n")[2][:200]
        raise InputError(refusal.replace("{}", said or "it failed")) from None
    except (subprocess.TimeoutExpired, ValueError, IndexError, TypeError):
        raise InputError(refusal.replace("{}", "it does not answer as Python does")) from None
    if missing:
        packages = [needed[name] for name in missing]
        raise InputError(
            f"{python} lacks {', '.join(packages)}, which running notebooks needs. Install with:\n"
            f"  {shlex.join([executable, '-m', 'pip', 'install', *packages])}"
        )
    return Interpreter(executable, library_path, shared_libraries)
