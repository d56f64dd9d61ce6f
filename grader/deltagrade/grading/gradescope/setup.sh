#!/usr/bin/env bash
# Gradescope runs this as root, once, while it builds the image.
set -euo pipefail
umask 022
root="${AUTOGRADER_ROOT:-/autograder}"
environment="$root/environment"

if ! python3 -m pip --version >/dev/null 2>&1; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y python3-pip
fi

# Gradescope's harness needs the system's python3 as it is, so nothing is installed into it. uv takes a
# Python of the instructor's version from the image, or else fetches one into our own folder.
python3 -m pip install --quiet --no-cache-dir --target "$environment/tools" uv
uv="$environment/tools/bin/uv"
export UV_PYTHON_INSTALL_DIR="$environment/python" UV_NO_CACHE=1
"$uv" venv --no-project --python "$(cat "$root/source/python-version")" "$environment/venv"
"$uv" pip install --python "$environment/venv/bin/python" --compile-bytecode \
    --requirement "$root/source/requirements.txt" "$root"/source/deltagrade-*.whl
rm -rf "$environment/tools"

# The build fails, while only the instructor is looking, unless the solution earns full marks here.
"$environment/venv/bin/python" -I -m deltagrade.grading.gradescope rehearse "$root"
