#!/usr/bin/env bash
# Units of different SIMD widths are right in one program, whichever of them the linker takes shared code from.
# shellcheck source=tests/toolchain/common.sh
source "$(dirname "$0")/common.sh"

if ! grep -qsw avx /proc/cpuinfo; then
  echo "skipped: this processor has one SIMD width"
  exit 77
fi
for compiler in g++ clang++; do
  $compiler "${flags[@]}" -fopenmp -march=native -DWIDE -c "$here/mixed_widths.cpp" -o wide.o
  $compiler "${flags[@]}" -fopenmp -c "$here/mixed_widths.cpp" -o narrow.o
  $compiler -fopenmp wide.o narrow.o -o wide_first
  $compiler -fopenmp narrow.o wide.o -o narrow_first
  for program in wide_first narrow_first; do ./$program || fail "$program is wrong with $compiler"; done
done
