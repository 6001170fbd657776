#!/usr/bin/env bash
# Builds the wheel from a git URL, installs it, and uses it as a user would. The argument is a folder outside the source
# tree, whose `env` is an environment with the tests' requirements and mypy.
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)
cd "$1"
export PATH=$PWD/env/bin:$PATH MPLBACKEND=agg

"$source/tests/package/snapshot.sh" "$PWD/origin"
# Each set takes minutes to compile, so this builds one.
grep -qw avx2 /proc/cpuinfo && best=avx2 || best=portable
pip wheel --quiet --no-deps --wheel-dir wheels "git+file://$PWD/origin" \
  --config-settings cmake.define.HEAP_INSTRUCTION_SETS="$best"
pip install --quiet wheels/heap_pde-*.whl

heap --version
[[ $(python -c 'import heap; print(heap.instruction_set)') == "$best" ]]
pytest -q -p no:cacheprovider "$source/tests/python"

cp -r "$source/python/examples" .
mypy --config-file "$source/pyproject.toml" examples # against the types that were installed
for example in examples/*.py; do python "$example"; done
python "$source/tests/package/manual.py" "$source/README.md" "$source/docs/python.md"
