"""What `import deltagrade` offers."""

import subprocess
import sys

import deltagrade


def test_dir_shows_the_public_names_and_each_one_loads():
    assert dir(deltagrade) == deltagrade.__all__
    assert {"grade", "check", "InputError"} <= set(dir(deltagrade))
    assert all(callable(getattr(deltagrade, name)) for name in deltagrade.__all__)


def test_the_package_loads_with_no_library_installed():
    program = f"import runpy; runpy.run_path({deltagrade.__file__!r})"
    subprocess.run([sys.executable, "-I", "-S", "-c", program], check=True)
