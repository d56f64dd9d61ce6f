"""The handout in a real Jupyter kernel that has neither deltagrade, Hypothesis nor sympy.

SELF_CHECK_PYTHONS lists interpreters of such environments, as .ci/run makes them. Without it, this
environment's own kernel is used, with those packages made unimportable.
"""

import os
import re
import sys
from dataclasses import replace

import nbformat
import pytest

from deltagrade.assignment.decks import public_deck
from deltagrade.assignment.handout import handout_text
from deltagrade.assignment.loading import load_assignment, shipped_names
from deltagrade.assignment.self_check_cell import setup_cell
from deltagrade.core.calling.demonstrations import is_demonstration
from deltagrade.demo.sample_class import students
from support.authoring import DOCS, assignment
from support.kernel import Kernel
from support.marking import mark

PYTHONS = [path for path in os.environ.get("SELF_CHECK_PYTHONS", "").split(os.pathsep) if path] or [
    sys.executable
]
ABSENT = ("deltagrade", "deltagrade_spec", "deltagrade_reference", "hypothesis", "sympy")


def code_cells(lab):
    cells = nbformat.reads(handout_text(load_assignment(lab)), 4).cells
    return [cell.source for cell in cells if cell.cell_type == "code"]


CELLS = code_cells("adaline")
SET_UP, IMPORTS, DATA, *_, LAST_CHECK = CELLS
WATCHING = next(cell for cell in CELLS if "Weights after 15" in cell)
RIGHT = next(students(1))


@pytest.fixture(scope="module", params=PYTHONS)
def started(request, tmp_path_factory):
    kernel = Kernel(request.param, tmp_path_factory.mktemp("empty"))
    if request.param == sys.executable:
        kernel.run(f"import sys; sys.modules.update(dict.fromkeys({ABSENT}))")
    else:
        kernel.run(f"from importlib.util import find_spec; assert not any(map(find_spec, {ABSENT}))")
    kernel.outputs = [kernel.run(RIGHT.solve(cell)) for cell in CELLS]
    yield kernel
    kernel.client.stop_channels()
    kernel.manager.shutdown_kernel(now=True)


@pytest.fixture
def kernel(started):
    started.run(f"{SET_UP}\n{IMPORTS}\n{DATA}")
    started.run("\n".join(RIGHT.solve(cell) for cell in CELLS if "YOUR CODE HERE" in cell))
    return started


def test_the_solved_handout_runs_from_top_to_bottom(kernel):
    reports = [shown["text/html"] for cell in kernel.outputs for shown in cell if "text/html" in shown]
    assert len(reports) == 7
    assert all("✓" in report and "✗" not in report for report in reports)
    assert "100 of 100" in reports[-1] and "restart the kernel" in reports[-1]
    assert "does not declare" not in reports[-1]


def test_a_mistake_is_named_and_downstream_functions_wait(kernel):
    kernel.run(
        "def net_input(w, X): return X @ w[1:]\ndef error(w, X, t): return sum((t - net_input(w, X)) ** 2) / 2"
    )
    assert "leaves out the bias" in kernel.run('self_check("net_input")')[0]["text/html"]
    assert "Fix `net_input` first" in kernel.run('self_check("error")')[0]["text/plain"]


def test_a_hang_can_be_interrupted(kernel, tmp_path):
    sign = tmp_path / "hanging"
    kernel.run(f"def train(*args):\n    open({str(sign)!r}, 'w').close()\n    while True: pass")
    (shown,) = kernel.run("self_check()", interrupt_when=sign.exists)
    assert "when you interrupted it" in shown["text/plain"] and "PASSED  delta_step" in shown["text/plain"]


def test_prints_plots_and_markup_in_a_function_stay_out_of_the_page(kernel):
    kernel.run(
        "def error(w, X, t):\n    print('noise'); plt.plot(t); plt.show(); raise ValueError('<script>')"
    )
    (shown,) = kernel.run('self_check("error")')
    assert "&lt;script&gt;" in shown["text/html"] and "<script>" not in shown["text/html"]


def test_an_undeclared_package_is_warned_about(kernel):
    (shown,) = kernel.run("import traitlets\nself_check('error')\ndel traitlets")
    assert "`traitlets`, which this assignment does not declare" in shown["text/plain"]


def test_a_new_generator_is_seeded_as_it_is_in_grading(kernel):
    kernel.run("def error(w, X, t): return np.random.default_rng().random()")
    assert kernel.run("self_check('error')") == kernel.run("self_check('error')")


def test_the_students_random_numbers_are_left_alone(kernel):
    kernel.run(
        "np.random.seed(5); a = np.random.rand(); np.random.seed(5); self_check(); assert np.random.rand() == a"
    )
    assert kernel.run("print(plt.__name__, type(plt).__name__)") == [{"stream": "matplotlib.pyplot module\n"}]


NO_BIAS = "def net_input(w, X): return X @ w[1:]"


def hanging(name, sign, uses=""):
    return f"def {name}(*args):\n    {uses}\n    open({str(sign)!r}, 'w').close()\n    while True: pass"


def test_the_total_says_how_many_marks_wait_on_a_helper(kernel):
    kernel.run(NO_BIAS + "\ndef predict(w, X): return np.where(net_input(w, X) >= 0, 1, -1)")
    (shown,) = kernel.run(LAST_CHECK)
    waiting = re.search(
        r"(\d+) of 100 marks so far.</b> (\d+) marks wait on <code>net_input", shown["text/html"]
    )
    assert int(waiting[1]) + int(waiting[2]) == 90


def test_a_demonstration_names_the_wrong_function_whether_or_not_it_runs(kernel):
    kernel.run("def train(w, X, t, eta, epochs): print(w)")
    shown = kernel.run(WATCHING)
    assert "waits for `train`" in shown[-1]["text/plain"]
    assert not any("image/png" in each for each in shown)
    kernel.run("def train(w, X, t, eta, epochs): return w + 1")
    assert "uses `train`, which is not right yet" in kernel.said(WATCHING)


def test_one_interrupt_gets_run_all_to_the_last_check(kernel, tmp_path):
    sign = tmp_path / "hanging"
    kernel.run(hanging("delta_step", sign) + "\ndef train(w, X, t, eta, epochs): return delta_step(w)")
    said = kernel.said("self_check('train')", interrupt_when=sign.exists)
    assert "delta_step(np.array(" in said and "when you interrupted it" in said
    assert "SKIPPED train" in said and "FAILED  train" not in said
    assert "waits for `delta_step`, which did not finish" in kernel.said(WATCHING)
    last = kernel.said(LAST_CHECK)
    assert "when you interrupted it" in last and "PASSED  batch_step" in last
    assert "45/100 so far. 25 marks were not checked" in last


def test_an_interrupt_shows_the_stuck_call_although_a_helper_is_wrong(kernel, tmp_path):
    sign = tmp_path / "hanging"
    kernel.run(f"{NO_BIAS}\n{hanging('error', sign, uses='net_input')}")
    (shown,) = kernel.run(LAST_CHECK, interrupt_when=sign.exists)
    assert re.search(r"FAILED  error.*error\(np.array.*interrupted it", shown["text/plain"], re.DOTALL)
    assert "<code>train</code> was not checked" in shown["text/html"]


def test_an_experiment_that_replaces_a_right_function_is_warned_about(kernel):
    kernel.run(LAST_CHECK)
    assert kernel.run(RIGHT.solve(next(cell for cell in CELLS if "def delta_step" in cell))) == []
    said = kernel.said("def delta_step(w, x, t, eta): return w")
    assert "changed `delta_step`, which had passed" in said and "`train`" not in said


@pytest.mark.parametrize(("own", "used"), [("def bias(w): return w[0]", "bias(w)"), ("bias = 0", "w[bias]")])
def test_a_students_own_name_survives_a_demonstration(kernel, own, used):
    cells = [own, f"def net_input(w, X): return {used} + X @ w[1:]", WATCHING]
    shown = [kernel.run(cell) for cell in cells][-1]
    assert "image/png" in shown[-1]
    assert "Total: 100/100" in kernel.said(LAST_CHECK)
    assert mark(*map(RIGHT.solve, CELLS[1:-4]), *cells).score == 100


def test_what_the_failing_call_printed_is_shown(kernel):
    kernel.run("def error(w, X, t):\n    print('shapes', w.shape, X.shape)\n    return X @ w")
    (shown,) = kernel.run("self_check('error')")
    assert re.findall(r"shapes \(\d,\) \(\d, \d\)", shown["text/html"]) == ["shapes (2,) (1, 1)"]


def test_a_check_says_which_cell_has_not_been_run(kernel):
    blank = next(cell for cell in CELLS if "def net_input" in cell)
    kernel.run(blank)
    assert "run its cell" in kernel.run("self_check('net_input')")[0]["text/html"]
    kernel.run("del net_input, np")
    assert "Run the cell that defines it" in kernel.said("self_check('net_input')")
    kernel.run("def net_input(w, X): return np.dot(X, w[1:]) + w[0]")
    assert "`np` comes from the handout's cell of imports" in kernel.said("self_check('net_input')")
    kernel.run("del self_check")
    assert "run the set-up cell" in kernel.said(LAST_CHECK)


@pytest.mark.parametrize(
    "plotting",
    [
        "import matplotlib.pyplot as p; p.figure(); p.plot(w); p.show()",
        "from matplotlib.pyplot import subplots; figure, axes = subplots(); display(figure)",
        "len(w) == 2 and epochs == 1 and sys.modules['matplotlib.pyplot'].figure().add_subplot()",
    ],
)
def test_no_figure_comes_before_the_verdict(kernel, plotting):
    call = "(w, X, t, eta, epochs)"
    kernel.run(f"import sys\nright = train\ndef train{call}:\n    {plotting}\n    return right{call}")
    (shown,) = kernel.run("self_check('train')")
    assert "PASSED  train" in shown["text/plain"]


@pytest.mark.parametrize(
    ("function", "body", "hint"),
    [
        ("delta_step", "return w + eta * (t - net_input(w, x)) * x", "one longer than a row"),
        ("delta_step", "row = [1] + x; return w + eta * (t - w @ row) * row", "`[1] + x` does not join"),
        (
            "net_input",
            "return [w[0] + sum(w[i] * x[i] for i in range(len(x))) for x in X]",
            "`w[0]` is the bias",
        ),
        ("net_input", "return [sum(w[i] * x[i] for i in range(len(w))) for x in X]", "`w[0]` is the bias"),
        ("error", "return sum((t - net_input(w, X)) ^ 2) / 2", "`^` is not a power"),
        ("error", "return sum((t - net_input(X, w)) ** 2) / 2", "look at what `error` gives it"),
        ("net_input", "return w[0] + X_and @ w[1:]", "never uses its argument `X`"),
        ("predict", "return np.sign(net_input)", "Call it, with its arguments"),
        ("delta_step", "x.insert(0, 1)", "a method of lists"),
        ("error", "return math.pow(t - net_input(w, X), 2)", "`import math`"),
        ("error", "raise ValueError('no')", "Your own code raises this"),
        ("error", "assert X.shape[1] == 2", "Your own code raises this"),
        ("predict", "return 1 if net_input(w, X) >= 0 else -1", "was given a whole array"),
    ],
)
def test_a_hint_fits_the_slip(kernel, function, body, hint):
    parameters = {"delta_step": "w, x, t, eta", "error": "w, X, t"}.get(function, "w, X")
    kernel.run("def net_input(w, X): return w[0] + X @ w[1:]")
    kernel.run(f"def {function}({parameters}):\n    {body}")
    assert hint in " ".join(kernel.said(f"self_check('{function}')").split())


@pytest.mark.parametrize(
    ("name", "line"), [("sum", "sum = 0"), ("error", "error = error(np.ones(2), np.ones((1, 1)), 1)")]
)
def test_a_name_that_a_value_has_taken_is_marked_as_in_grading_and_noted(kernel, name, line):
    cells = ["def error(w, X, t): return sum((t - net_input(w, X)) ** 2) / 2", line]
    for cell in cells:
        kernel.run(cell)
    said, graded = kernel.said(LAST_CHECK), mark(*map(RIGHT.solve, CELLS[1:-4]), *cells)
    kernel.run(f"assert not callable({name}); del {name}")
    assert "Total: 100/100" in said and graded.score == 100
    assert f"gives the name `{name}`" in graded.notes[-1] and graded.notes[-1] in said


def test_a_second_definition_is_told_from_an_edit(kernel):
    for code, cell_id, is_noted in [("0", "upper", False), ("1", "upper", False), ("2", "lower", True)]:
        kernel.run(f"def error(w, X, t): return {code}", cell_id=cell_id)
        assert ("Two cells have defined `error`" in kernel.said("self_check('error')")) == is_noted
    kernel.run("# def error(w, X, t): return 2", cell_id="lower")
    assert "Two cells" not in kernel.said("self_check('error')")


@pytest.mark.parametrize("before", ["del predict", "def predict(w, X): raise NotImplementedError"])
@pytest.mark.parametrize(
    ("cell", "said"),
    [
        ("def predict(w, X)\n    return 1", "syntax error on line 1"),
        ("def predcit(w, X): return 1", "You define `predcit`"),
    ],
)
def test_a_cell_that_ran_and_defined_no_answer_is_explained(kernel, before, cell, said):
    kernel.run(before)
    kernel.run(cell, may_fail=True)
    shown = " ".join(kernel.said("self_check('predict')").split())
    kernel.run("predcit = None\ndel predcit\ndef predict(w, X): return 1")
    assert said in shown and "Run the cell that defines it" not in shown
    assert said not in kernel.said("self_check('predict')")


def test_a_stuck_function_stays_out_of_the_check_of_one_that_does_not_call_it(kernel, tmp_path):
    sign = tmp_path / "hanging"
    kernel.run(
        hanging("net_input", sign) + "\ndef predict(w, X): return np.where(w[0] + X @ w[1:] >= 0, 1, -1)"
    )
    kernel.run("self_check('net_input')", interrupt_when=sign.exists)
    said = kernel.said("self_check('predict')")
    assert "PASSED  predict" in said and "net_input" not in said


def test_an_older_python_is_told_so(kernel):
    kernel.run("import sys; real, sys.version_info = sys.version_info, (3, 9, 18)")
    said = kernel.said(f"{SET_UP}\nsys.version_info = real")
    assert "needs Python 3.10 or later, and this kernel has 3.9" in said
    assert "needs Python 3.10" in kernel.said(LAST_CHECK)


def test_a_right_answer_passes_where_names_are_forbidden(kernel):
    kernel.run(setup_cell(replace(public_deck(load_assignment("adaline")), forbidden=["lstsq"])))
    assert "Total: 100/100" in kernel.said(LAST_CHECK)
    kernel.run("def error(w, X, t): return np.linalg.lstsq(X, t, rcond=None)[0]")
    assert "used `lstsq`" in kernel.said("self_check('error')")


EXAMPLES = [str(DOCS / "examples" / name) for name in ("logistic-regression", "oja")]


@pytest.mark.parametrize("lab", shipped_names() + EXAMPLES, ids=os.path.basename)
def test_run_all_gets_to_the_end_of_an_untouched_handout(started, lab):
    started.run("%reset -f")
    cells = code_cells(lab)
    said = {cell: started.said(cell) for cell in cells}
    assert all("This cell waits for `" in said[cell] for cell in cells if is_demonstration(cell))
    assert "FAILED" not in "".join(said.values())
    assert "None of the exercises is started" in said[cells[-1]]


def test_run_all_gets_past_the_gaps_and_tests_of_an_instructors_own_handout(started, tmp_path):
    lab = assignment(
        tmp_path / "lab",
        'seed = 1\n[exercises.centre]\npoints = 1\ncall = "centre(x)"\ninputs.x = "real[n]"\ncases = 5',
        "def centre(x):\n    out = x - x.mean()  # SOLUTION\n    return out",
        "assert centre(np.ones(2)).sum() == 0",
        "z = centre(np.arange(3.0))  # SOLUTION\nprint(z.max())",
        "### BEGIN SOLUTION\ntotal = 3\n### END SOLUTION",
        "print(total)",
        "%%time\ncentre(np.ones(2)) + 1",
    )
    started.run("%reset -f")
    said = [started.said(cell) for cell in code_cells(lab)]
    assert [
        re.findall(r"waits for `\w+`|not started\.|Not started", text)[:1] for text in said[2:-1] if text
    ] == [
        ["Not started"],
        ["waits for `centre`"],
        ["not started."],
        ["not started."],
        ["waits for `total`"],
        ["waits for `centre`"],
    ]
