"""IPython's magics, of which only those that can define something do anything."""

import ast
import getopt
import importlib
import importlib.util
import os
import re
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from deltagrade.core.calling.stand_ins import StandIn
from deltagrade.notebook.reading import read_cells
from deltagrade.sandbox.guest.paths import Folder

_RUN_OPTIONS = "nidtN:b:pD:l:rs:T:em:G"
_VARIABLE = re.compile(r"\$?\{([^{}]+)\}|\$([\w.]+)")


class Runner(Protocol):
    """What runs the code that a magic has found."""

    def run_script(self, path: Path, namespace: dict[str, Any]) -> None: ...

    def run_other_cell(self, source: str, filename: str) -> None: ...


class Shell(StandIn):
    """What `get_ipython()` returns."""

    def __init__(
        self, namespace: dict[str, Any], note: Callable[[str], None], runner: Runner, folder: Folder
    ) -> None:
        super().__init__()
        self.user_ns, self._note, self._runner, self._folder = namespace, note, runner, folder
        self._reloads = False
        self._running: set[Path] = set()

    def system(self, command: str) -> list[str]:
        self._note(f"the shell command `{command[:80]}` was not run")
        return []

    getoutput = system

    def magic(self, line: str) -> Any:
        name, _, rest = line.lstrip("%").partition(" ")
        return self.run_line_magic(name, rest)

    def run_line_magic(self, name: str, line: str) -> Any:
        match name:
            case "time":
                is_expression = isinstance(ast.parse(line.strip()).body[-1], ast.Expr) and ";" not in line
                caller = sys._getframe()
                while caller.f_back and caller.f_globals is not self.user_ns:
                    caller = caller.f_back
                return (eval if is_expression else exec)(line.strip(), self.user_ns, caller.f_locals)
            case "run":
                self._run(self._words(line))
            case "cd":
                target = " ".join(word for word in self._words(line) if word != "-q")
                os.chdir(self._folder.local(target) or self._folder.path)
            case "autoreload":
                self._reloads = line.strip() not in ("0", "off")
            case "pylab":
                exec("from numpy import *\nimport numpy as np, matplotlib.pyplot as plt", self.user_ns)
                exec("from matplotlib.pyplot import *", self.user_ns)
            case "pip" | "conda" | "uv":
                self.system(f"{name} {line}")
        return None

    def run_cell_magic(self, name: str, line: str, body: str) -> None:
        if name in ("writefile", "file"):
            self._write(self._words(line), body)
        elif name not in ("timeit", "html", "HTML", "markdown", "latex", "svg"):
            self._note(f"the `%%{name}` cell was not run")

    def _words(self, line: str) -> list[str]:
        """A magic's arguments, with `$name` and `{expression}` filled in where they can be."""

        def value(found: re.Match[str]) -> str:
            try:
                return str(eval(found[1] or found[2], self.user_ns))
            except Exception:
                return found[0]

        # A backslash is a separator from Windows, unless it keeps a space in a name.
        return shlex.split(re.sub(r"\\(?! )", "/", _VARIABLE.sub(value, line)))

    def _write(self, words: list[str], body: str) -> None:
        options, (name,) = getopt.gnu_getopt(words, "a", ["append"])
        path = Path(self._folder.local(name)).expanduser().resolve()
        path.parent.mkdir(parents=True, exist_ok=True)  # In place of the `!mkdir` that was not run.
        with path.open("a" if options else "w", encoding="utf-8") as file:
            file.write(body)
        importlib.invalidate_caches()
        if self._reloads:
            self._reload(path)

    def _reload(self, path: Path) -> None:
        for module in list(sys.modules.values()):
            if getattr(module, "__file__", None) == str(path):
                names = {id(value): (name, value) for name, value in vars(module).items() if callable(value)}
                importlib.reload(module)
                for alias, value in list(self.user_ns.items()):
                    if id(value) in names:
                        self.user_ns[alias] = getattr(module, names[id(value)][0])

    def _run(self, words: list[str]) -> None:
        # What follows the name of a module, as of a file, is its own.
        split = words.index("-m") + 2 if "-m" in words else len(words)
        pairs, rest = getopt.getopt(words[:split], _RUN_OPTIONS)
        options, arguments = dict(pairs), [*rest, *words[split:]]
        path = _module_file(options["-m"]) if "-m" in options else self._file(arguments.pop(0))
        if path in self._running:
            raise RecursionError(f"{path.name} runs itself")
        self._running.add(path)
        try:
            if path.suffix == ".ipynb":
                for number, cell in enumerate(read_cells(path.read_bytes(), path.name), 1):
                    if cell.kind == "code":
                        self._runner.run_other_cell(cell.source, f"<{path.name}, cell {number}>")
            else:
                shares_names = "-i" in options or path.suffix == ".ipy"
                self._run_script(path, arguments, shares_names=shares_names, as_main="-n" not in options)
        finally:
            self._running.remove(path)

    def _run_script(self, path: Path, arguments: list[str], *, shares_names: bool, as_main: bool) -> None:
        namespace = self.user_ns if shares_names else {}
        namespace.update(__name__="__main__" if as_main else path.stem, __file__=str(path))
        outer_arguments, sys.argv = sys.argv, [str(path), *arguments]
        sys.path.insert(0, str(path.parent))
        try:
            self._runner.run_script(path, namespace)
        except SystemExit:
            pass  # It ends the script alone.
        finally:
            sys.argv = outer_arguments
            sys.path.remove(str(path.parent))
            self.user_ns |= {name: value for name, value in namespace.items() if not name.startswith("__")}
            self.user_ns["__name__"] = "__main__"

    def _file(self, name: str) -> Path:
        names = [name, f"{name}.py", f"{name}.ipynb"]
        as_given = [Path(self._folder.local(each)).expanduser() for each in names]
        for path in (*as_given, *map(self._folder.handed_in, names)):
            if path and os.path.isfile(path):
                return path.resolve()
        raise ModuleNotFoundError(f"There is no file {name!r} to run", name=Path(name).name)


def _module_file(name: str) -> Path:
    spec = importlib.util.find_spec(name)
    if spec and spec.submodule_search_locations:
        spec = importlib.util.find_spec(f"{name}.__main__")
    if not spec or not spec.origin:
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)
    return Path(spec.origin)
