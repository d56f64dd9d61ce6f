"""Each kind of value is compared as that kind, after a trip through a deck and out of a student's process."""

import json

import msgspec
import numpy as np
import pandas as pd
import pytest

from deltagrade import grade
from deltagrade.core.calling.replies import TAG, plain
from deltagrade.core.marking.untagging import untagged
from deltagrade.sandbox.vetting import are_plain
from deltagrade_spec.judging import Miss, Table, expect
from deltagrade_spec.judging.storage import pack, unpack
from support.authoring import assignment, solved
from support.marking import notebook


def agrees(got, due):
    sent = msgspec.msgpack.decode(msgspec.msgpack.encode(plain(got)))
    assert are_plain([sent])
    try:
        expect(untagged(sent), unpack(json.loads(json.dumps(pack(due)))))
    except Miss as miss:
        assert str(miss)
        return False
    return True


@pytest.mark.parametrize(
    ("due", "right", "wrong"),
    [
        (2_001_000, [2_001_000.0, np.int32(2_001_000), [2_001_000]], [2_000_999, 2_001_000.5, "2001000"]),
        (3**80, [3**80], [3**80 + 1, float(3**80), 10**5000]),
        (np.array([10**6, 2]), [[10**6, 2], np.array([[1e6], [2]])], [[10**6 + 1, 2], [10**6], [np.nan, 2]]),
        (True, [np.True_, 1], [False, 2, 0.9, "True", {}]),
        ("a" * 999 + "b", ["a" * 999 + "b"], ["a" * 1000, 0.0, ["a" * 999 + "b"]]),
        (np.array(["x", "yz"]), [["x", "yz"]], [["x", "y"], "xyz"]),
        (
            {1: 0.5, (2, 3): "a"},
            [{(2, 3): "a", 1: 0.5000001}],
            [{"1": 0.5, (2, 3): "a"}, {1: 0.5}, [0.5, "a"]],
        ),
        ({"W": np.eye(2), "n": None}, [{"W": [[1, 0], [0, 1]], "n": None}], [{"W": np.eye(2), "n": 0}]),
        ({1, (2, 3)}, [{(2, 3), 1}, frozenset([1, (2, 3)])], [{1}, [1, (2, 3)]]),
        (1 + 2j, [np.complex64(1 + 2j)], [1 - 2j, 1.0, "x"]),
        (Table([1.5, 2.0], ["a", "b"]), [pd.Series({"a": 1.5, "b": 2})], [pd.Series([1.5, 2]), [1.5, 2]]),
        (
            Table([[1, "x"]], [0], ["n", "s"]),
            [pd.DataFrame({"n": [1], "s": "x"})],
            [pd.DataFrame([[1, "x"]])],
        ),
        (np.array([1.5, 2.0]), [pd.Series({"a": 1.5, "b": 2})], [{"a": 1.5, "b": 2}, {1.5, 2}]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_is_compared_as_its_kind(due, right, wrong):
    assert [agrees(got, due) for got in right] == [True] * len(right)
    assert [agrees(got, due) for got in wrong] == [False] * len(wrong)


@pytest.mark.parametrize(
    "forged", [["int", "x"], ["set", {"a": 1}], ["dict", 1], ["table", [], [], 1], 5, []]
)
def test_a_forged_tag_is_a_miss(forged):
    assert isinstance(untagged({TAG: forged}), Miss)


LAWS = '''
from hypothesis import strategies as st
from deltagrade_spec import Model, Rule, call, role

class Lookup(Model):
    @role
    def invert(self, table):
        return {value: key for key, value in table.items()}

rule = Rule("lookup", Lookup)

@rule.law("invert", st.lists(st.integers(0, 99), min_size=1, max_size=4, unique=True), count=10)
def swaps(keys):
    """Keys become values."""
    return call("invert", {(k, k): k for k in keys}).returns({k: (k, k) for k in keys})
'''


def test_no_result_of_one_submission_ends_the_run(tmp_path):
    right = "{value: key for key, value in table.items()}"
    settings = 'rule = "laws.py"\nroles.invert.laws.swaps = 1'
    lab = assignment(tmp_path / "lab", settings, solved("invert(table)", f"return {right}"), laws_py=LAWS)
    odd = [
        "table",
        "10**9999",
        "{1j: {frozenset([1]): b'x'}}",
        "'\\ud800'",
        "{None: float('nan')}",
        "[[[{2}]]]",
    ]
    (tmp_path / "class").mkdir()
    for number, result in enumerate([right, *odd]):
        (tmp_path / "class" / f"s{number}.ipynb").write_bytes(notebook(f"def invert(table): return {result}"))
    report = grade(lab, tmp_path / "class", tmp_path / "results")
    assert [submission.score for submission in report.submissions()] == [1] + [0] * len(odd)
