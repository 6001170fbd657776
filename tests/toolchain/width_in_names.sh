#!/usr/bin/env bash
# Code that knows the SIMD width lies in the namespace that names it; core/config.hpp says why.
# shellcheck source=tests/toolchain/common.sh
source "$(dirname "$0")/common.sh"

mapfile -t headers < <(find "$source/include" -name '*.hpp')
awk '
  FNR == 1 { inside = 0 }
  /^namespace heap::HEAP_SIMD::/ { inside = 1 }
  /^}  \/\/ namespace heap::HEAP_SIMD::/ { inside = 0 }
  !inside && !/^ *\/\// && /Packet<|register_(width|count|bytes)/ { print FILENAME ":" FNR ":" $0 }' "${headers[@]}" >outside.log
[[ ! -s outside.log ]] || fail "these belong in namespace heap::HEAP_SIMD::detail:"$'\n'"$(cat outside.log)"
