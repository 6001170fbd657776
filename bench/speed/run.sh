#!/usr/bin/env bash
# `./run speed`, once heap_bench is built. Unless HEAP_PYTHON names a Python that has requirements.txt, it installs
# those into build/speed.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)

if [[ -z ${HEAP_PYTHON:-} ]]; then
  python3 -m venv "$root/build/speed"
  HEAP_PYTHON=$root/build/speed/bin/python
  "$HEAP_PYTHON" -m pip install --quiet --requirement "$root/bench/speed/requirements.txt"
fi
PYTHONPATH=$root/bench exec "$HEAP_PYTHON" -m speed "$@"
