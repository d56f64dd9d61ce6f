"""What the self-check does around a notebook's other cells, so that unfinished work never stops Run All."""

import ast
import re
from contextlib import ExitStack
from types import TracebackType
from typing import Any

from deltagrade.core.calling.causes import describe
from deltagrade.core.calling.demonstrations import StudentsNames, is_demonstration, names_bound
from deltagrade.core.calling.names import reachable
from deltagrade.core.deck import Deck
from deltagrade.core.marking.explaining import undefined_name
from deltagrade.core.marking.function_reports import listed
from deltagrade.core.self_check.display import Notice, show
from deltagrade.core.self_check.live import SelfCheck
from deltagrade.core.self_check.quiet import close_figures_since, ipython, open_figures

_GUARD = "_self_check_guard"


class CellGuard:
    """Runs a demonstration, or a cell with a gap, as `with guard:`, and explains what stops it."""

    def __init__(self, self_check: SelfCheck, deck: Deck, namespace: dict[str, Any]) -> None:
        self._self_check, self._deck, self._namespace = self_check, deck, namespace
        self._students_names = StudentsNames(namespace, deck.demonstration_names)
        self._used_to_set: dict[str, set[str]] = {}
        """For each name that a guarded cell sets, the answers that this cell uses."""
        self._source: str | None = None
        self._cleanup = ExitStack()
        self._used: set[str] = set()
        self._explains_all = self._has_blank = False
        self._figures: set[int] = set()
        self.value: Any = None

    def attach(self, shell: Any) -> None:
        """Takes the place of the guard from any earlier run of the set-up cell."""
        for old in [each for each in shell.ast_transformers if type(each).__name__ == type(self).__name__]:
            shell.ast_transformers.remove(old)
            shell.events.unregister("pre_run_cell", old.before_cell)
            shell.events.unregister("post_run_cell", old.after_cell)
        shell.ast_transformers.append(self)
        shell.events.register("pre_run_cell", self.before_cell)
        shell.events.register("post_run_cell", self.after_cell)

    def before_cell(self, info: Any) -> None:
        self._source = info.raw_cell

    def after_cell(self, result: Any) -> None:
        self._source = None
        self._cleanup.close()
        if info := getattr(result, "info", None):
            self._self_check.after_cell(
                info.raw_cell, getattr(info, "cell_id", None), result.error_before_exec
            )
        if changed := self._self_check.changed_since_passing():
            show(
                Notice(
                    f"This cell has changed {listed(changed)}, which had passed the self-check.",
                    "The last definition in your notebook is the one that is marked, even below the last "
                    "check. If this is an experiment, give it a name of its own. If not, check it again.",
                )
            )

    def visit(self, tree: ast.Module) -> ast.Module:
        """IPython passes each cell's code through this, and then the code of any magic in it."""
        source, self._source = self._source, None
        if source is None or not tree.body or "__future__" in source:
            return tree
        is_given, has_blank = is_demonstration(source), any(map(_is_blank, tree.body))
        runs_a_stub = "raise NotImplementedError" in source and not all(map(_only_defines, tree.body))
        if not (is_given or has_blank or runs_a_stub):
            return tree
        self._used, self._explains_all = self._answers_used(tree, source), is_given or has_blank
        self._has_blank = has_blank and not is_given
        self._used_to_set |= dict.fromkeys(names_bound(tree.body), self._used)
        if not is_given:
            self._used -= names_bound(tree.body)
        elif stuck := self._self_check.stuck(self._used):
            show(Notice(f"This cell waits for {listed(stuck)}, which did not finish in its check."))
            return ast.Module([], [])
        elif source.startswith("%%") and (unready := list(self._self_check.unready(self._used))):
            show(Notice(f"This cell waits for {listed(unready)}."))  # A magic may show an error by itself.
            return ast.Module([], [])
        else:
            self._cleanup.enter_context(self._students_names.kept_from(tree.body))
        self._namespace[_GUARD], self.value = self, None
        return _guarded(tree.body)

    def __enter__(self) -> None:
        self._figures = open_figures()

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> bool:
        is_stub = isinstance(error, NotImplementedError)
        if not self._explains_all and not is_stub:
            return False
        if error is None and (wrong := list(self._self_check.unready(self._used))):
            show(
                Notice(f"This cell uses {listed(wrong)}, which is not right yet, so its results may mislead.")
            )
        if not isinstance(error, Exception):
            return False
        close_figures_since(self._figures)
        show(self._explanation(error))
        return True

    def _answers_used(self, tree: ast.Module, source: str) -> set[str]:
        read = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        if source.startswith("%%"):  # Its code is only a string in the tree.
            read.update(re.findall(r"\w+", re.sub("#.*", "", source)))
        read |= set().union(*(reachable(name, self._namespace) for name in read))
        inherited = (self._used_to_set.get(name, set()) for name in read - names_bound(tree.body))
        return read.union(*inherited).intersection(self._deck.marked_names)

    def _explanation(self, error: Exception) -> Notice:
        if self._has_blank:
            return Notice(
                "This exercise is not started.", "Write your answer in place of the placeholder.", True
            )
        fault, unready = describe(error, self._namespace), self._self_check.unready(self._used)
        stop = f"{type(error).__name__}: {fault.detail}".rstrip(":. ")
        stop += f", at `{fault.line}`" if fault.line else ""
        unset, then = undefined_name(stop), "Run it again once that is written."
        if isinstance(error, NotImplementedError) or set(unready.values()) == {"not-started"}:
            return Notice(f"This cell waits for {listed(list(unready) or [fault.function])}.", then, True)
        if unready:
            return Notice(f"This cell waits for {listed(list(unready))}.", f"For now it stops with {stop}.")
        if unset:
            return Notice(
                f"This cell waits for `{unset}`.", "Finish and run the cell above that sets it.", True
            )
        is_test = isinstance(error, AssertionError)
        return Notice(
            "This test fails." if is_test else "This cell did not finish.", f"It stopped with {stop}."
        )


def _is_blank(statement: ast.stmt) -> bool:
    """Whether it is a placeholder outside any function, such as `x = ...`."""
    if _only_defines(statement):
        return False
    for node in ast.walk(statement):
        match node:
            case ast.Assign(value=ast.Constant(value)) | ast.Expr(ast.Constant(value)) if value is ...:
                return True
            case ast.Raise(ast.Name("NotImplementedError") | ast.Call(ast.Name("NotImplementedError"))):
                return True
    return False


def _only_defines(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom)


def _guarded(body: list[ast.stmt]) -> ast.Module:
    """The statements inside `with guard:`. The value of a last expression is still shown."""
    tree = ast.parse(f"with {_GUARD}: {_GUARD}.value = None\n{_GUARD}.value")
    block = tree.body[0]
    assert isinstance(block, ast.With) and isinstance(block.body[0], ast.Assign)
    if isinstance(body[-1], ast.Expr):
        block.body[0].value = body[-1].value
        body = body[:-1]
    block.body[:0] = body
    return tree


def install(deck: str, namespace: dict[str, Any]) -> None:
    """Defines `self_check` in a notebook, from a deck's JSON."""
    loaded = Deck.from_json(deck)
    namespace["self_check"] = self_check = SelfCheck(loaded, namespace)
    if shell := ipython():
        CellGuard(self_check, loaded, namespace).attach(shell)
    print("The self-check is ready.")
