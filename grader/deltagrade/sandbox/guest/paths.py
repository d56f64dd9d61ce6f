"""Colab's `/content`, which here is the notebook's own folder."""

import ast
import os
from pathlib import Path, PurePosixPath

_CONTENT = PurePosixPath("/content")
_DRIVES = ("drive", "gdrive")


class Folder:
    """The folder in which the notebook starts."""

    def __init__(self) -> None:
        self.path = Path.cwd()

    def local(self, name: str) -> str:
        """Where a path on Colab is here. Any other text stays as it is."""
        if name != "/content" and not name.startswith("/content/"):
            return name
        inside = PurePosixPath(name).relative_to(_CONTENT)
        found = self.path / inside
        if inside.parts and inside.parts[0] in _DRIVES:
            # Nobody hands in their Drive, so its files are looked for among those that were.
            found = self.handed_in(name) or (self.path / inside.name if inside.suffix else self.path)
        return found.as_posix() + ("/" if name.endswith("/") else "")

    def handed_in(self, name: str) -> Path | None:
        """What the folder holds under the longest ending of this path."""
        parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", "..")]
        endings = (self.path.joinpath(*parts[start:]) for start in range(len(parts)))
        return next((path for path in endings if os.path.exists(path)), None)

    def localise(self, statement: ast.stmt) -> None:
        """Rewrite the statement's literal paths, so that every library finds them."""
        endings: set[ast.AST] = set()  # As the last part of f"{root}/content".
        for node in ast.walk(statement):
            match node:
                case ast.JoinedStr([_, *rest]):
                    endings.update(rest)
                case ast.BinOp(right=right):
                    endings.add(right)
                case ast.Constant(str(text)) if node not in endings:
                    node.value = self.local(text)
