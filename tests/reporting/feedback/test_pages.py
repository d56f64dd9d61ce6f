import json
import re

import pytest
from click.testing import CliRunner

from deltagrade.cli import app
from deltagrade.errors import InputError
from deltagrade.gradebook import Gradebook
from deltagrade.gradebook.adjusting import reweight
from deltagrade.gradebook.records import Scale
from deltagrade.reporting.feedback.pages import write_feedback
from support.browser import overflows, watched_page
from support.sample_class import CLASS, MARKUP, amend, results_in


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    results = results_in(tmp_path_factory.mktemp("pages"))
    amend(results, "s08", flags=["It tried to read the marks."])
    with Gradebook.open(results) as book:
        book.comment("s06", MARKUP + "x" * 300)
    assert CliRunner().invoke(app, ["feedback", str(results)]).exit_code == 0
    return results


@pytest.fixture
def page(browser, results):
    with watched_page(browser, results.parent.parent.as_uri()) as page:
        yield page


def html_of(results, student):
    return (results / "feedback" / f"{student}.html").read_text(encoding="utf-8")


def test_a_failure_stands_beside_the_code_with_its_diagnosis_and_a_picture(page, results):
    page.goto((results / "feedback/s07.html").as_uri())
    assert page.inner_text(".score") == "70 / 100"
    card = page.locator("section.card").first
    assert "perceptron's rule" in card.inner_text()
    assert card.locator(".own").text_content().endswith("return w + eta * miss * np.r_[1, x]")
    code, drawn = card.locator(".own").bounding_box(), card.get_by_role("img").bounding_box()
    assert drawn["x"] > code["x"] + code["width"]
    assert "Right, given a correct delta_step" in page.inner_text("#function-train")
    assert "undefined_name" in page.inner_text("main")


def test_the_class_page_counts_and_links(page, results):
    page.goto((results / "class.html").as_uri())
    assert page.locator(".spread b").all_inner_texts() == list("00000002041")
    first = page.locator("#misconceptions tbody tr").first
    assert first.locator("b").inner_text() == "thresholded-error"
    assert first.locator("a").all_text_contents() == ["s07", "s08"]
    assert page.locator(".alike a").all_text_contents() == ["s03", "s04"]
    assert "71%" in page.locator("#laws tr", has_text="delta-rule-is-gradient").inner_text()
    assert "is a PDF" in page.inner_text("#held-unreadable")
    assert "tried to read" in page.inner_text("#flagged")
    page.click("#flagged a")
    assert page.title().endswith("feedback for s08")


def test_students_text_stays_text(page, results):
    page.goto((results / "feedback/s06.html").as_uri())
    assert page.locator("script, img").count() == 0
    assert page.inner_text("main").count("<script>") >= 3  # In the comment, the code and the error.


def test_pages_fit_a_phone_and_work_by_keyboard(page, results):
    page.set_viewport_size({"width": 320, "height": 640})
    for name in ("class", "feedback/s06", "feedback/s07"):
        page.goto((results / f"{name}.html").as_uri())
        assert not overflows(page), name
    for key in ("Tab", "Tab", "Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.locator("#function-net_input .laws").is_visible()


def test_print_shows_what_is_folded_away(page, results):
    page.goto((results / "feedback/s07.html").as_uri())
    folded = page.locator("#function-net_input .laws")
    assert not folded.evaluate("table => table.checkVisibility()")
    page.emulate_media(media="print")
    assert folded.evaluate("table => table.checkVisibility()")


def test_a_page_holds_no_flag_and_no_other_student(results):
    assert "tried to read" not in html_of(results, "s08")
    for student in CLASS:
        assert set(re.findall(r"\bs0\d\b", html_of(results, student))) == {student}


def test_the_lines_add_up_to_the_exported_mark(page, tmp_path):
    results = results_in(tmp_path, questions=True)
    with Gradebook.open(results) as book:
        book.mark_question("s07", "why-linear", 3.5, comment="Say why the gradient vanishes.")
        book.mark_question("s07", "error-plot", 12)
        book.override("s07", 5, check="delta-rule-is-gradient", reason="The idea is there.")
        reweight(book, "tie-follows-the-convention", 0, reason="The handout was unclear.", apply=True)
        book.set_setting("scale", Scale("Lab 1", 10))
    write_feedback(results)
    page.goto((results / "feedback/s07.html").as_uri())
    assert page.locator(".ledger .figure").all_inner_texts() == [
        "70",
        "−3",
        "+5",
        "+3.5",
        "+12",
        "87.5",
        "7.68",
    ]
    assert "The idea is there." in page.inner_text(".ledger")
    assert re.search(r"3\.5/5.*vanishes", page.locator("section", has_text="why-linear").inner_text(), re.S)
    assert "No mark yet" in html_of(results, "s01")
    assert "Manual marking is unfinished" in (results / "class.html").read_text(encoding="utf-8")


def test_what_is_not_settled_is_not_shown(tmp_path):
    results = results_in(tmp_path)
    amend(results, "s07", proposal=True, evidence="inferred binding")
    amend(results, "s08", status="grader-fault", score=None, checks=[], message="OSError in a private folder")
    write_feedback(results)
    assert "perceptron" not in html_of(results, "s07")
    assert "This is not a zero" in html_of(results, "s08")
    assert "private folder" not in html_of(results, "s08")
    with Gradebook.open(results) as book:
        book.override("s07", 100, reason="The binding was inferred wrongly.")
    write_feedback(results)
    assert "inferred wrongly" in html_of(results, "s07")
    assert "perceptron" not in html_of(results, "s07")
    with Gradebook.open(results) as book:
        book.confirm("s07")
    write_feedback(results)
    assert "perceptron" in html_of(results, "s07")


def test_a_class_with_nothing_graded_still_gets_its_page(tmp_path):
    results = results_in(tmp_path)
    for student in CLASS:
        amend(results, student, status="unreadable", score=None, checks=[], message=json.dumps(MARKUP))
    page = write_feedback(results).read_text(encoding="utf-8")
    assert "0 of 8" in page
    assert "<script" not in page


def test_another_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no gradebook"):
        write_feedback(tmp_path)
    assert not list(tmp_path.iterdir())
