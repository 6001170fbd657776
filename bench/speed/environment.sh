#!/usr/bin/env bash
# Prints the path of the Python for `./run speed`. Unless HEAP_PYTHON names one that has requirements.txt, it installs
# those into build/speed.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)

if [[ -z ${HEAP_PYTHON:-} ]]; then
  python3 -m venv "$root/build/speed" >&2
  HEAP_PYTHON=$root/build/speed/bin/python
  "$HEAP_PYTHON" -m pip install --quiet --requirement "$root/bench/speed/requirements.txt" >&2
fi
"$HEAP_PYTHON" -c 'import sys; print(sys.executable)'
