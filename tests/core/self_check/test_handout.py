"""What a handout holds, and what it must not."""

import base64
import json
import shutil
import zlib

import nbformat
import pytest

from deltagrade.assignment.handout import handout_text
from deltagrade.assignment.loading import load_assignment, shipped_folder, shipped_names
from deltagrade.assignment.self_check_cell import deck_in_handout, portable_sources
from deltagrade.authoring.release import release
from deltagrade.demo.sample_class import write_class
from deltagrade.errors import InputError
from deltagrade.notebook.reading import SELF_CHECK
from support.marking import deck_of, mark_bytes


def everything_in(path):
    sources = [cell.source for cell in nbformat.read(path, as_version=4).cells]
    packed = [
        zlib.decompress(base64.b64decode(found)).decode() for found in SELF_CHECK.findall("\n".join(sources))
    ]
    assert len(packed) == 1
    return "\n".join([path.read_text(encoding="utf-8"), *packed])


def own_copy(tmp_path, *edits):
    folder = shutil.copytree(shipped_folder() / "adaline", tmp_path / "own")
    for name, old, new in edits:
        text = (folder / name).read_text(encoding="utf-8")
        assert old in text
        (folder / name).write_text(text.replace(old, new), encoding="utf-8")
    return folder


def test_canaries_in_the_solution_the_seed_and_the_hidden_cases_stay_out(tmp_path):
    folder = own_copy(
        tmp_path,
        ("adaline.ipynb", "return w[0] + X @ w[1:]", "return (canary_in_solution := w[0]) + X @ w[1:]"),
        ("assignment.toml", "seed = 1960", "seed = 918273645546"),
    )
    path = release(folder, tmp_path / "out")
    held, hidden = everything_in(path), deck_of(folder)
    assert "canary_in_solution" in hidden.to_json()
    for canary in (
        "canary_in_solution",
        "918273645546",
        "deltagrade_reference",
        "import sympy",
        "import hypothesis",
    ):
        assert canary not in held
    public = deck_in_handout(path)
    assert [check.id for check in public.checks] == [check.id for check in hidden.checks]
    hardest = [
        [json.dumps(case, separators=(",", ":")) for case in deck.checks[0].case_sets[0].cases[-30:]]
        for deck in (public, hidden)
    ]
    assert all(case in held for case in hardest[0])
    assert not any(case in held for case in hardest[1])


def test_the_self_check_uses_no_fork_thread_or_resource():
    source = "\n".join(portable_sources().values())
    for word in ("fork", "threading", "resource", "subprocess", "multiprocessing", "signal", "socket"):
        assert f"import {word}" not in source and f"os.{word}" not in source


@pytest.mark.parametrize("name", shipped_names())
def test_a_handout_is_a_valid_notebook_with_a_check_for_each_function(name):
    handout = nbformat.reads(handout_text(load_assignment(name)), as_version=4)
    nbformat.validate(handout)
    checks = "".join(cell.source for cell in handout.cells if cell.source.startswith("self_check("))
    assert all(f'"{check.function}"' in checks for check in deck_of(name).checks)
    assert handout.cells[-1].source.startswith("self_check()")


def test_check_cells_cannot_affect_marks(tmp_path):
    write_class(tmp_path, 2)
    saved = json.loads((tmp_path / "s02.ipynb").read_bytes())
    bare = saved | {
        "cells": [
            cell
            for cell in saved["cells"]
            if "self_check(" not in cell["source"] and "b64decode" not in cell["source"]
        ]
    }
    with_checks, without = (mark_bytes(json.dumps(each).encode()) for each in (saved, bare))
    assert with_checks.checks == without.checks
    assert 0 < with_checks.score < 100


@pytest.mark.parametrize("typo", ["### BEGIN SOLUTON", "### BEGN SOLUTION", ""])
def test_a_mistyped_marker_stops_the_release(tmp_path, typo):
    with pytest.raises(InputError, match="SOLUTION"):
        release(own_copy(tmp_path, ("adaline.ipynb", "### BEGIN SOLUTION", typo)), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_release_overwrites_a_blank_handout_but_never_anyones_work(tmp_path):
    path = release("adaline", tmp_path)
    assert release("adaline", tmp_path) == path
    path.write_text(
        work := path.read_text(encoding="utf-8").replace("raise NotImplementedError()", "return 1"),
        encoding="utf-8",
    )
    with pytest.raises(InputError, match="not a blank handout"):
        release("adaline", tmp_path)
    assert path.read_text(encoding="utf-8") == work
