from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deltagrade.core.deck import Role
from deltagrade.core.results import Example
from deltagrade.reporting.feedback.excerpts import found_by_text
from deltagrade.reporting.feedback.pictures import SIDE, Window, picture
from deltagrade.reporting.feedback.rendering import environment
from support.marking import notebook

ROLE = Role("", ["train"], {"w": "weights", "X": "inputs"}, ["weights"])
SQUARE = [[-1, -1], [-1, 1], [1, -1], [1, 1]]
FIGURE = environment().get_template("pictures.html").module.figure


def drawn(start, inputs, got, due):
    return picture(Example("", "", "train", {"w": start, "X": inputs}, got, due), ROLE)


def test_two_weights_move_in_the_plane():
    move = drawn([0, 0], [1], [-1, 0], [0, 1])
    assert (move.yours.angle, move.due.angle) == (180, -90)  # An SVG's y points down.


def test_two_inputs_get_boundaries():
    lines = drawn([0, 0, 0], SQUARE, [0, 1, 0], [0, 0, 1])
    assert lines.yours == [((100, 0), (100, SIDE))]
    assert lines.due == [((0, 100), (SIDE, 100))]


def test_one_boundary_for_different_weights_falls_back_to_bars():
    bars = drawn([1, 0, 0], SQUARE, [0, 2, 2], [0, 1, 1]).bars
    assert bars == [("bias", -1, -1), ("w1", 2, 1), ("w2", 2, 1)]


@pytest.mark.parametrize("got", [None, 3, [1], [1, None], ["a", "b"], [[1], [2, 3]], [1e300, 0], [1, 1.0001]])
def test_no_picture_where_none_would_help(got):
    assert drawn([0, 0], [1], got, [1, 1]) is None


def test_ticks_are_round():
    assert [value for value, _ in Window(-0.3, 0, 1.6).ticks(-0.3)] == [0, 0.5, 1]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.data(), st.integers(2, 4))
def test_any_numbers_give_well_formed_svg_or_none(data, width):
    def vectors(size):
        return st.lists(st.floats(-3, 3) | st.floats(allow_nan=False), min_size=size, max_size=size)

    start, got, due = (data.draw(vectors(width)) for _ in range(3))
    if shown := drawn(start, data.draw(st.lists(vectors(width - 1), max_size=3)), got, due):
        svg = str(FIGURE(shown))
        assert ElementTree.fromstring(svg).find("svg") is not None
        assert "nan" not in svg and "inf" not in svg


@pytest.mark.parametrize(
    ("sources", "shown"),
    [
        (
            ["def f(x):\n    return 1", "%time 1\ndef f(x):\n    return 2\n\nprint(f(0))"],
            "def f(x):\n    return 2",
        ),
        (["def f(\n    x,\n):\n    return 1\ng = 2"], "def f(\n    x,\n):\n    return 1"),
        (["def f(x):\n    return 1", "f = 3", "def g():\n    def f(): pass"], "def f(x):\n    return 1"),
        (["if True:\n    def f(x):\n        return 1\nf(1)"], "def f(x):\n    return 1"),
        (["f = lambda x: x\nprint(1)"], "f = lambda x: x"),
        (["def f(x:\n    return 'a"], "def f(x:\n    return 'a"),
        (["def ff(x):\n    return 1"], ""),
    ],
)
def test_the_definition_that_counts_is_shown(sources, shown):
    work = SimpleNamespace(name="work.ipynb", notebook=notebook(*sources), files={})
    assert "".join(excerpt.text for excerpt in found_by_text(work, "f")) == shown
