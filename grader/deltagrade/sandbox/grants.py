"""What a notebook may read: Python and its libraries, less everything that holds an answer."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from deltagrade.installation import own_folders
from deltagrade.sandbox.interpreter import Interpreter

_SYSTEM = """
    /lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /usr/share/fonts /usr/share/locale /usr/share/zoneinfo
    /etc/ld.so.cache /etc/localtime /dev/urandom /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu
    /sys/fs/cgroup /System/Library /opt/homebrew/Cellar /opt/homebrew/opt /usr/local/Cellar /usr/local/opt
    /home/linuxbrew/.linuxbrew/Cellar
"""


def readable_paths(interpreter: Interpreter, private: Iterable[Path]) -> list[str]:
    """Landlock can only grant, so a folder that holds something private is granted piece by piece."""
    wanted = [*interpreter.library_path, *interpreter.shared_libraries, *_SYSTEM.split()]
    roots = {Path(path).resolve() for path in wanted if os.path.exists(path)}
    installs = [
        found
        for root in roots
        for pattern in ("deltagrade*", "python3*/*-packages/deltagrade*")
        for found in root.glob(pattern)
    ]
    other_students = Path(tempfile.gettempdir())
    denied = {path.resolve() for path in (*private, *own_folders(), *installs, other_students)}
    above = {parent for path in denied for parent in path.parents}

    def around(path: Path) -> Iterator[Path]:
        if path in denied:
            return
        if path not in above:
            yield path
            return
        for entry in path.glob("*"):
            if not entry.is_symlink():
                yield from around(entry)
            elif (
                os.path.exists(entry)
                and (target := entry.resolve()) not in above
                and denied.isdisjoint((target, *target.parents))
            ):
                yield target

    return sorted({str(path) for root in roots for path in around(root)})
