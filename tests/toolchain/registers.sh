#!/usr/bin/env bash
# Each kernel of the staged assemblies takes at most 128 registers, and no stack. The dimension is only known at run time,
# so the same code serves every one.
# shellcheck source=tests/toolchain/common.sh
source "$(dirname "$0")/common.sh"

nvcc "${flags[@]}" --expt-relaxed-constexpr -arch=compute_80 -ptx "$here/registers.cu" -o kernels.ptx
for card in sm_80 sm_90; do
  ptxas -arch=$card -v kernels.ptx -o kernels.cubin 2>report || fail "$(cat report)"
  # Spills would be on the stack too.
  if grep -B1 -E '[1-9][0-9]* bytes (stack frame|cumulative stack)' report | c++filt | grep .; then
    fail "a kernel has a stack on $card"
  fi
  for kernel in {Directions,Features,Network,Rows}Kernel FormulaStageKernel:{0..4}; do
    for type in float double; do
      symbol=${kernel}I${type:0:1}E
      [[ $kernel != *:* ]] || symbol="${kernel%:*}I${type:0:1}L[^L]*FormulaStageE${kernel#*:}E"
      registers=$(sed -n "/Compiling entry.*$symbol/,/Used/s/.*Used \([0-9]*\) registers.*/\1/p" report)
      [[ -n $registers ]] || fail "$kernel<$type> was not found"
      echo "$card $kernel<$type>: $registers registers"
      ((registers <= 128)) || fail "$kernel<$type> takes too many registers on $card"
    done
  done
done
