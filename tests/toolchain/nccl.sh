#!/usr/bin/env bash
# nccl_team on two processes, under the emulation.
# shellcheck source=tests/toolchain/common.sh
source "$(dirname "$0")/common.sh"

emulation=$here/../emulation
mpicxx "${flags[@]}" -DOMPI_SKIP_MPICXX -I "$here/.." -I "$emulation/toolkit" "$here/nccl.cpp" \
  "$emulation"/{blocks,libraries,memory,runtime}.cpp -o team
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
launch=(timeout 30 mpirun -n 2 ./team)

expect_both() {
  "${launch[@]}" "$1" >team.log
  for line in "${@:2}"; do
    [[ $(grep -cx "$line" team.log) == 2 ]] || fail "with $1, both should say '$line': $(cat team.log)"
  done
}

expect_both own_cards 'by NCCL: 3' 'the communicator is destroyed'
expect_both one_card 'through the host'
expect_both one_without 'through the host'
expect_refusal 'the failure is reported' "${launch[@]}" failing
