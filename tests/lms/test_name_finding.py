import pytest

from deltagrade.lms.name_finding import AuthorFinder, NameFinder, replace_spans
from deltagrade.lms.people import Person


@pytest.mark.parametrize(
    ("name", "text", "shown"),
    [
        ("leeann", "Ann M. Lee, or ANN. Annual leeway", "# M. #, or #. Annual leeway"),
        ("oneilsean", "by Seán O’Neil, and Sean's plot", "by #, and #'s plot"),
        ("Ann Lee", "alee wrote ann_lee_hw1.ipynb", "# wrote #_hw1.ipynb"),
        (
            "Will Young",
            "Will it fit? It will. Thanks, Will! I told Will so",
            "Will it fit? It will. Thanks, #! I told # so",
        ),
        (
            "Max Long",
            "max(x), MAX_EPOCHS, Max error, a long run",
            "max(x), MAX_EPOCHS, Max error, a long run",
        ),
        ("Max Long", "Max Long; max_long; max long", "#; #; #"),
        ("王小明", "我是王小明同学", "我是#同学"),
        (
            "Ann Lee",
            "Student ID: 20991234\nName: label, dtype: int64\nname: str",
            "Student ID: #\nName: label, dtype: int64\nname: str",
        ),
        ("Ann Lee", "4711 but 0.4711, and X@w.T or x.y@uni.ac.uk", "# but 0.4711, and X@w.T or #"),
        ("Ann Lee", r"C:\Users\annie\hw", r"C:\Users\#\hw"),
    ],
)
def test_an_authors_name_is_found_and_ordinary_text_is_not(name, text, shown):
    finder = AuthorFinder([Person(("4711",), (name,))], text)
    assert replace_spans(text, finder.spans(text), lambda _: "#") == shown


def test_classmates_are_found_only_where_they_are_plainly_meant():
    finder = NameFinder(
        [Person(("1000",), ("Bob Hebb",)), Person(("771234",), ("Adam West",))], ordinary={"hebb"}
    )
    text = "With Bob and adam west (771234), I ran Adam and Hebb's rule 1000 times."
    assert (
        replace_spans(text, finder.spans(text), lambda _: "#")
        == "With # and # (#), I ran Adam and Hebb's rule 1000 times."
    )
