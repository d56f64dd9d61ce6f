"""Files as people really save them."""

import json

import pytest

from deltagrade.notebook import reading
from support.marking import lost, mark, mark_bytes, messages, notebook, solution


def saved(**changes):
    cell = {"cell_type": "code", "id": "same", "source": f"# año, η\n{solution()}".splitlines(keepends=True)}
    return {"nbformat": 4, "nbformat_minor": 2, "cells": [cell, cell]} | changes


def format_3():
    cell = {"cell_type": "code", "input": solution().splitlines(), "language": "python", "prompt_number": 1}
    return {"nbformat": 3, "worksheets": [{"cells": [{"cell_type": "heading", "source": ["Hi"]}, cell]}]}


FORMS = {
    "ids repeated, in 4.2": lambda: json.dumps(saved()).encode(),
    "colab": lambda: json.dumps(saved(nbformat_minor=0, metadata={"colab": {}, "widgets": {}})).encode(),
    "another kernel": lambda: json.dumps(saved(metadata={"kernelspec": {"name": "conda-x"}}, x=1)).encode(),
    "format 3": lambda: json.dumps(format_3()).encode(),
    "bom and accents": lambda: json.dumps(saved(), ensure_ascii=False).encode("utf-8-sig"),
    "utf-16": lambda: json.dumps(saved(), ensure_ascii=False).encode("utf-16"),
    "crlf": lambda: json.dumps(saved(), indent=1).replace("\n", "\r\n").replace("\\n", "\\r\\n").encode(),
    "20 MB of pictures": lambda: json.dumps(saved(metadata={"image/png": "A" * 20_000_000})).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_marks_are_those_of_a_clean_file(form):
    assert mark_bytes(FORMS[form]()).score == 100


@pytest.mark.parametrize("separator", ["# In[ ]:", "# %%"])
def test_a_script_export_is_graded(separator):
    cells = ["get_ipython().run_line_magic('matplotlib', 'inline')", "broken(", solution()]
    assert mark_bytes(f"\r\n{separator}\r\n".join(cells).encode("utf-8-sig"), name="work.py").score == 100


def test_a_colab_script_with_shell_lines_is_graded():
    assert mark_bytes(f'"""Title"""\n!pip install numpy\n{solution()}'.encode(), name="work.py").score == 100


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (notebook("x = 1")[:-9], "cut short"),
        (b"\n<!DOCTYPE html><html>", "HTML"),
        (b"%PDF-1.7", "PDF"),
        (b"[1, 2]", "not a notebook"),
        (b'{"cells": ' + b"[" * 200_000, "nested"),
        (notebook("#" * (reading.MAX_SOURCE_CHARACTERS + 1)), "more code"),
        (notebook(*["1"] * (reading.MAX_CELLS + 1)), "more cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_names_its_cause(content, cause):
    submission = mark_bytes(content)
    assert (submission.status, submission.score) == ("unreadable", None)
    assert cause in submission.message


def test_a_file_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(reading, "MAX_FILE_BYTES", 10)
    assert "larger than the limit" in mark("x = 1").message


def test_an_answer_turned_into_markdown_is_missing_and_found():
    without = solution().replace("def batch_step", "def unused")
    submission = mark(without, ("markdown", "def batch_step(w, X, t, eta):\n    return w"))
    assert {check.status for check in submission.checks if check.function == "batch_step"} == {"missing"}
    assert lost(submission) == {"batch_step"}
    assert "cell 2, which is a Markdown cell" in messages(submission)


def test_a_syntax_error_in_an_answer_is_pointed_at():
    submission = mark(solution().replace("def error", "def unused"), "def error(w, X, t)\n    return 0")
    assert "cell 2, which has a syntax error on line 1" in messages(submission)
