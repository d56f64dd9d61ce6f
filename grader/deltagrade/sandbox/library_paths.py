"""Where an interpreter keeps its libraries. Other interpreters run this file, so it imports nothing of ours."""

import json
import os
import site
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path


def library_path() -> list[str]:
    """`sys.path` without the script's folder, the working folder or an editable checkout."""
    # Compared as places and not as text, since Homebrew reaches one installation by two paths.
    installed = {Path(folder).resolve() for folder in (*site.getsitepackages(), site.getusersitepackages())}
    standard = [
        Path(sysconfig.get_path(name, vars={"platbase": sys.base_exec_prefix})).resolve()
        for name in ("stdlib", "platstdlib")
    ]

    def holds_libraries(entry: Path) -> bool:
        place = entry.resolve()
        return (
            place in installed
            or any(map(place.is_relative_to, standard))
            or entry.name in ("site-packages", "dist-packages", "DLLs", "lib-dynload")
        )

    return [entry for entry in sys.path if os.path.isdir(entry) and holds_libraries(Path(entry))]


def shared_libraries() -> list[str]:
    """Where compiled libraries may be, besides the system's."""
    # Not all of the environment's own `lib`, which is the course's if the environment was made in its folder.
    return [os.path.join(sys.base_prefix, "lib"), *map(str, Path(sys.prefix).glob("lib/*.so*"))]


def report(modules: list[str]) -> None:
    """Prints this interpreter's paths as JSON, with those of the modules that it lacks."""
    from importlib.metadata import version

    sys.path[:] = library_path()
    missing = [name for name in modules if not find_spec(name)]
    if "numpy" not in missing and version("numpy").startswith("1."):
        missing.append("numpy")
    print("\n" + json.dumps([sys.executable, sys.path, shared_libraries(), missing]))
