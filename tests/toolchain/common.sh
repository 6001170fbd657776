# shellcheck shell=bash disable=SC2034
# Sourced by each check: it works in a folder of its own. HEAP_SOURCE names another copy of the library to check.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
source=${HEAP_SOURCE:-$(cd "$here/../.." && pwd)}
flags=(-std=c++20 -isystem "$source/include")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() {
  echo "$(basename "$0"): $*" >&2
  exit 1
}

# The command must fail, with output that matches the pattern.
expect_refusal() {
  if "${@:2}" >refusal.log 2>&1; then fail "this was accepted: ${*:2}"; fi
  grep -qE "$1" refusal.log || fail "'$1' is not the complaint of ${*:2}: $(cat refusal.log)"
}
