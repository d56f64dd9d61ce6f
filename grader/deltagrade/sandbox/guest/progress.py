"""Where the guest is, kept where the judge can read it without a message for every call."""

import mmap
import os
from typing import NoReturn

from deltagrade.sandbox.protocol import PROGRESS, PROGRESS_FILE, Place


class Progress:
    """Writes the current statement or call to a file that the judge has open."""

    def __init__(self) -> None:
        with open(PROGRESS_FILE, "r+b") as file:
            self._shared = mmap.mmap(file.fileno(), PROGRESS.size)

    def at(self, place: Place) -> None:
        PROGRESS.pack_into(self._shared, 0, *place)

    def calling(self, index: int) -> None:
        PROGRESS.pack_into(self._shared, 0, 0, index, 0, 0, False, False)

    def out_of_memory(self) -> NoReturn:
        """What is half built cannot be trusted, so the judge starts again without it."""
        self._shared[PROGRESS.size - 4 :] = b"\x01" * 4
        os._exit(1)
