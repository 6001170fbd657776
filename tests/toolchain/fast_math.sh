#!/usr/bin/env bash
# Flags that give up IEEE arithmetic are refused, and the remedy that the message names works.
# shellcheck source=tests/toolchain/common.sh
source "$(dirname "$0")/common.sh"

echo '#include <heap/core/config.hpp>' >unit.cpp
loose=(-ffast-math -Ofast -ffinite-math-only -funsafe-math-optimizations -freciprocal-math
  '-ffast-math -fno-finite-math-only' '-fassociative-math -fno-signed-zeros -fno-trapping-math')

check() {
  local compile
  read -ra compile <<<"$1 -O2 $2 -c unit.cpp"
  expect_refusal 'heap needs IEEE arithmetic' "${compile[@]}" "${flags[@]}"
  "${compile[@]}" "${flags[@]}" -fno-fast-math -w
}

for compiler in g++ clang++; do
  for flag in "${loose[@]}"; do check $compiler "$flag"; done
  $compiler "${flags[@]}" -O3 -fno-math-errno -fno-trapping-math -ffp-contract=fast -c unit.cpp
done
check clang++ -fno-honor-nans
check clang++ -fno-honor-infinities
