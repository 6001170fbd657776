#!/usr/bin/env bash
# nvcc refuses a kernel that reaches a function for the host, even with heap as a system header.
# shellcheck source=tests/toolchain/common.sh
source "$(dirname "$0")/common.sh"

compile=(nvcc "${flags[@]}" --expt-relaxed-constexpr -arch=sm_80 -ptx "$here/host_functions.cu")
"${compile[@]}" -DKERNEL=HEAP_HD -DCALLEE=HEAP_HD

# One run for each mistake, which must be named for every way into a kernel.
expect_refusal error "${compile[@]}" -DKERNEL= -DCALLEE=HEAP_HD
for kernel in Each Element Point Source; do
  grep -qE "error.*$kernel::" refusal.log || fail "$kernel may lack HEAP_HD: $(cat refusal.log)"
done
expect_refusal 'error: calling a __host__ function' "${compile[@]}" -DKERNEL=HEAP_HD -DCALLEE=
