"""A temporary folder that goes, with the processes that used it, even if this process is killed."""

import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

# Its input ends when we do, however we do. The pause lets a live fork server end its own child first.
# Unlike shutil, chmod and rm cope with folders of any depth.
_CLEAN_UP = """
if read group && ! read finished; then
    kill -s CONT -- "-$group"; sleep 0.2; kill -s KILL -- "-$group"
fi
rm -rf -- "$0" || { chmod -R u+rwx "$0"; rm -rf -- "$0"; }
"""


class Scratch:
    """The folder, and a shell that waits to remove it."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="deltagrade-")).resolve()
        self._cleaner: subprocess.Popen[bytes] | None = None
        if Path("/bin/sh").exists():
            self._cleaner = subprocess.Popen(
                ["/bin/sh", "-c", _CLEAN_UP, self.path],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                start_new_session=True,  # Out of the reach of Ctrl-C.
            )

    def watch(self, group: int) -> None:
        """Have this process group killed if we end without calling `remove`."""
        if self._cleaner and self._cleaner.stdin:
            self._cleaner.stdin.write(b"%d\n" % group)

    def remove(self) -> None:
        if self._cleaner:
            self._cleaner.communicate(b"\n\n")
        with suppress(RecursionError):
            shutil.rmtree(self.path, ignore_errors=True)
