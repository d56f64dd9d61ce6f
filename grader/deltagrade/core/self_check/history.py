"""What the cells that have run in this kernel tell of a function, beyond its present code."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress

from deltagrade.core.calling.excerpts import definition_key


class History:
    """Follows the definitions of the marked functions from one run of a cell to the next."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = names
        self._versions: defaultdict[str, dict[str, int]] = defaultdict(dict)
        """For each name, a key of its definition in each cell. Only a cell's id tells a copy from an edit."""
        self.syntax_errors: dict[str, str] = {}
        """What to say of each function whose cell could not be read when it was last run."""

    def add(self, source: str, cell_id: str | None, error: BaseException | None) -> None:
        """Takes in one run of a cell. `error` is what kept it from starting."""
        written = [
            name for name in re.findall(r"(?m)^[ \t]*(?:def|class) +(\w+)", source) if name in self._names
        ]
        for name in written:
            self.syntax_errors.pop(name, None)
            if isinstance(error, SyntaxError):
                self.syntax_errors[name] = (
                    f"The cell with `{name}` has a syntax error on line {error.lineno} ({error.msg}), so none of "
                    "it ran. Correct that line, and run the cell again."
                )
        if cell_id and not error:
            for versions in self._versions.values():
                versions.pop(cell_id, None)
            with suppress(SyntaxError, ValueError):  # A cell with a magic is not Python.
                for step in ast.parse(source).body if written else ():
                    if isinstance(step, ast.FunctionDef | ast.ClassDef):
                        self._versions[step.name][cell_id] = definition_key(ast.unparse(step))

    def has_two_versions(self, name: str) -> bool:
        """Whether two cells have given it different definitions."""
        return len(set(self._versions[name].values())) > 1
