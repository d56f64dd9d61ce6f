import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deltagrade.core.deck import Question
from deltagrade.gradebook import Work
from deltagrade.gradebook.locating import answer_cells
from deltagrade.notebook.reading import Cell
from deltagrade.reporting.review.markup import markdown
from deltagrade.reporting.review.notebooks import shown_cells
from support.sample_class import PIXEL


def shown(**cell):
    work = Work("a.ipynb", json.dumps({"cells": [cell]}).encode(), {}, "")
    [cell] = shown_cells(work, lambda *place: "drawing")
    return "".join([cell.html, *cell.outputs])


@pytest.mark.parametrize(
    ("source", "html"),
    [
        ("<font color=red>a</font><br><b onclick=x()>b</b>", "<p>a<br><b>b</b></p>"),
        ("[a](elsewhere) ![b](//pictures.invalid/b.png)", '<p>a <img alt="b"></p>'),
        ('</div></article><form id="marking">', '&lt;/article&gt;&lt;form id="marking"&gt;'),
        ("If a<b and b>c, or i<n, k=2>1", "<p>If a&lt;b and b&gt;c, or i&lt;n, k=2&gt;1</p>"),
        (r"$a & b$", "<p><span><code>a &amp; b</code></span></p>"),
        ('<div class="callout" style="position:fixed">a', "<div>a</div>"),
        ('<img src="data:image/svg+xml;base64,AAAA">', "<img>"),
        (r"$\def\a{\a\a}\a$", r"<p><span><code>\def\a{\a\a}\a</code></span></p>"),
    ],
)
def test_markdown_keeps_its_words_and_loses_its_powers(source, html):
    assert markdown(source).strip() == html


def test_a_cell_cannot_multiply_a_picture():
    source = f"[a]: data:image/png;base64,{PIXEL}\n\n" + "![a] ![](attachment:b) " * 50
    assert (
        shown(cell_type="markdown", source=source, attachments={"b": {"image/png": PIXEL}}).count(PIXEL) == 2
    )


def test_a_pasted_picture_is_shown():
    attachments = {"my plot.png": {"image/png": PIXEL}}
    assert PIXEL in shown(
        cell_type="markdown", source="![](attachment:my%20plot.png)", attachments=attachments
    )


def test_a_plot_is_shown_after_any_amount_of_printing():
    printed = [{"output_type": "stream", "text": f"epoch {epoch}\n"} for epoch in range(5000)]
    html = shown(cell_type="code", source="", outputs=[*printed, {"data": {"image/png": PIXEL}}])
    assert all(part in html for part in ("epoch 0\n", "characters are not shown", "epoch 4999", PIXEL))


KEYS = st.sampled_from(
    ["data", "text", "image/png", "text/html", "text/plain", "ename", "output_type", "png"]
)
JSON = st.recursive(
    st.sampled_from([None, 1, "stream", '"><script>', "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.dictionaries(KEYS, JSON, max_size=3), max_size=2) | JSON, JSON)
def test_outputs_of_any_shape_stay_inert(outputs, attachments):
    html = shown(cell_type="markdown", source="![](attachment:png)", outputs=outputs, attachments=attachments)
    assert "<script" not in html


ASKED = [Question("q1", "Why does the error stop falling?", 1), Question("q2", "Plot the boundary.", 1)]
HANDOUT = ["Why, in your own words, does the error stop falling?", "YOUR ANSWER HERE", "## Handing in"]


@pytest.mark.parametrize(
    ("sources", "found"),
    [
        (["| q1 (marked by a person) | 1 |", HANDOUT[0], "It converges.", "More.", HANDOUT[2]], [1, 2, 3]),
        ([*HANDOUT], [0, 1]),
        ([HANDOUT[0], "# My answer", "It converges.", "## Experiments"], [0, 1, 2]),
        (["# Lab", "**Q1.** It converges.", "Plot the boundary."], [1]),
        (["# Lab", "The error is a sum of squares."], []),
    ],
)
def test_the_answer_is_found_by_the_words_around_it(sources, found):
    cells = [Cell("markdown", source) for source in sources]
    assert list(answer_cells(cells, ASKED[0], ASKED, HANDOUT)) == found
