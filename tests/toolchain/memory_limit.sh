#!/usr/bin/env bash
# Under a limit on its address space the program answers or refuses, and never hangs. The argument is its path.
# shellcheck source=tests/toolchain/common.sh
source "$(dirname "$0")/common.sh"

[[ ${1:-} == /* ]] || fail "give the program's absolute path"
cat >heat.json <<'END'
{"equation": {"name": "heat", "dim": 2}, "initial": {"name": "sine_product", "amplitude": 1}, "horizon": 0.002,
 "region": [0.4, 0.6], "solver": {"points": 512}}
END

status_under() {
  local status=0
  (ulimit -v "$1" && OMP_NUM_THREADS=16 timeout 60 "$program" "${@:2}") >out.log 2>&1 || status=$?
  echo $status
}

program=$1
(($(status_under unlimited solve heat.json --device cpu) == 0)) || fail "the solve fails with no limit: $(cat out.log)"
for kilobytes in 1200000 300000 100000 30000; do
  for arguments in --version 'solve heat.json --device cpu'; do
    read -ra words <<<"$arguments"
    status=$(status_under $kilobytes "${words[@]}")
    # 127 is the loader's refusal, when the libraries do not fit.
    [[ $status =~ ^(0|1|127)$ && -s out.log ]] || fail "heap $arguments ended with $status under ulimit -v $kilobytes"
  done
done
