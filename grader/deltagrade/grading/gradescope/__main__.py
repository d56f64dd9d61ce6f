import sys
from pathlib import Path

from deltagrade.grading.gradescope.runner import rehearse, run

{"run": run, "rehearse": rehearse}[sys.argv[1]](Path(sys.argv[2]).resolve())
