"""The benchmarks are run seldom, so this keeps a rename in the source from breaking them unnoticed."""

import subprocess
import sys

from support.authoring import DOCS


def test_every_benchmark_imports():
    folder = DOCS.parent / "benchmarks"
    names = ", ".join(path.stem for path in folder.glob("*.py"))
    run = subprocess.run(
        [sys.executable, "-c", f"import {names}"], cwd=folder, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
