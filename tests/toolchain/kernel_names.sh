#!/usr/bin/env bash
# nvcc's two passes agree on the SIMD namespace: each kernel that the host registers is in the card's code.
# shellcheck source=tests/toolchain/common.sh
source "$(dirname "$0")/common.sh"

nvcc "${flags[@]}" --expt-relaxed-constexpr -arch=sm_80 -Xcompiler=-march=native --keep -c "$here/host_functions.cu" \
  -DKERNEL=HEAP_HD -DCALLEE=HEAP_HD -o unit.o
grep -oP '\.entry \K\w*run_blocks\w*' host_functions.ptx | sort -u >on_card
grep -oP '__cudaRegisterEntry.*?, \K_Z\w*run_blocks\w*' host_functions.cudafe1.stub.c | sort -u >on_host
[[ -s on_card ]] || fail "no kernel was found"
diff on_card on_host || fail "the passes name the kernels differently"
