"""The handout in a real Jupyter kernel that has neither deltagrade, Hypothesis nor sympy.

SELF_CHECK_PYTHONS lists interpreters of such environments, as .ci/run makes them. Without it, this
environment's own kernel is used, with those packages made unimportable.
"""

import os
import sys
import time

import nbformat
import pytest
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import KernelManager

from deltagrade.assignment.handout import handout_text
from deltagrade.assignment.loading import load_assignment
from deltagrade.demo.sample_class import students

PYTHONS = [path for path in os.environ.get("SELF_CHECK_PYTHONS", "").split(os.pathsep) if path] or [
    sys.executable
]
ABSENT = ("deltagrade", "deltagrade_spec", "deltagrade_reference", "hypothesis", "sympy")
CELLS = [
    cell.source
    for cell in nbformat.reads(handout_text(load_assignment("adaline")), 4).cells
    if cell.cell_type == "code"
]
RIGHT = next(students(1))


class Kernel:
    def __init__(self, python, folder):
        self.manager = KernelManager()
        self.manager._kernel_spec = KernelSpec(
            argv=[python, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        )
        self.manager.start_kernel(cwd=folder)
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(120)

    def run(self, code, interrupt_when=None):
        """What the cell displayed, by type."""
        request, shown = self.client.execute(code), []
        while interrupt_when and not interrupt_when():
            time.sleep(0.05)
        if interrupt_when:
            self.manager.interrupt_kernel()
        while True:
            message = self.client.get_iopub_msg(120)
            content = message["content"]
            if message["parent_header"].get("msg_id") != request:
                continue
            assert message["msg_type"] != "error", content["evalue"]
            if content.get("execution_state") == "idle":
                return shown
            shown += (
                [content.get("data") or {"stream": content["text"]}]
                if {"data", "text"} & set(content)
                else []
            )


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
