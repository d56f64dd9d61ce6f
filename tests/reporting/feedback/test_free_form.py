import re
import textwrap

from deltagrade.gradebook import Gradebook
from deltagrade.grading.run import grade
from deltagrade.reporting.feedback.pages import write_feedback
from support.downloads import notebook, put

DATA = (
    "import numpy as np\nX, T = np.array([[1, 1, 1], [1, 1, -1], [1, -1, 1], [1, -1, -1]]), [1, -1, -1, -1]"
)
LOOP = """w = np.zeros(3)
for epoch in range(5):
    for x, t in zip(X, T):
        w += 0.1 * (t - (1 if w @ x >= 0 else -1)) * x"""


def test_a_page_shows_the_loop_or_function_that_was_judged(tmp_path):
    function = f"def learn(X, T):\n{textwrap.indent(LOOP, '    ')}\n    return w\nlearn(X, T)"
    sent = put(tmp_path / "in", {"a.ipynb": notebook(DATA, LOOP), "b.ipynb": notebook(DATA, function)})
    task = put(tmp_path / "task", {"assignment.toml": 'rule = "adaline"\nfree_form = true'})
    results = grade(task, sent, tmp_path / "r", jobs=1).results
    with Gradebook.open(results) as book:
        book.confirm("a")
        book.confirm("b")
    write_feedback(results)
    for student, first in (("a", "w = np.zeros(3)\nfor epoch"), ("b", "def learn(X, T):")):
        page = (results / f"feedback/{student}.html").read_text(encoding="utf-8")
        assert re.sub("<.*?>", "", page.partition('<pre class="own" tabindex="0">')[2]).startswith(first)
