#!/usr/bin/env bash
# `./run gpu`: builds, then runs the device tests and benchmarks and prints one table. It installs nothing. Where the
# build's dependencies are missing, it runs build/gpu-bundle as another machine left it. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/../.."
tree=build/gpu
bundle=build/gpu-bundle
mkdir -p $tree

if cmake -S . -B $tree -DHEAP_CUDA=ON -DHEAP_NATIVE=OFF "$@" >$tree/configure.log 2>&1; then
  cmake --build $tree --parallel "$(nproc)" --target heap_program test_device heap_bench_gpu
  mkdir -p $bundle
  for program in heap test_device heap_bench_gpu; do strip -o $bundle/$program $tree/bin/$program; done
  ldd $bundle/heap_bench_gpu | awk '/libbenchmark/ { print $3 }' | xargs -r cp -t $bundle
elif [[ -x $bundle/test_device ]]; then
  echo "Cannot build here, so running $bundle as it is."
else
  echo "Cannot build here: see $tree/configure.log." >&2
  echo "Run './run gpu' on a machine that can build, with or without a card, and copy $bundle here." >&2
  exit 1
fi
exec python3 bench/gpu/measure.py $bundle
