#!/usr/bin/env bash
# Which cards the build compiles for, with a stand-in for nvidia-smi, and find_package(heap) in a CUDA project.
# shellcheck source=tests/toolchain/common.sh
source "$(dirname "$0")/common.sh"

mkdir bin own
cat >own/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.25)
project(own LANGUAGES CXX)
include($source/cmake/cuda.cmake)
message("chosen: \${HEAP_CUDA} \${CMAKE_CUDA_ARCHITECTURES}")
END

# The compute capabilities of the cards, then arguments for CMake. The tree keeps only what it knows of the compilers.
configure() {
  printf '#!/bin/sh\nprintf "%%s\\n" %s\n[ -n "%s" ]\n' "$1" "$1" >bin/nvidia-smi
  chmod +x bin/nvidia-smi
  PATH=$work/bin:$PATH cmake -S own -B tree -UHEAP_CUDA -UCMAKE_CUDA_ARCHITECTURES "${@:2}"
}

expect_choice() {
  configure "${@:2}" >choice.log 2>&1 || fail "$(cat choice.log)"
  grep -qx "chosen: $1" choice.log || fail "with '${*:2}' expected $1: $(cat choice.log)"
}

expect_choice 'OFF ' ''
expect_refusal 'no nvcc works' configure '' -DHEAP_CUDA=ON -DCMAKE_CUDA_COMPILER=NOTFOUND
expect_choice 'ON OFF' '' -DHEAP_CUDA=ON
expect_choice 'ON 80' '' -DHEAP_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES=80
expect_choice 'ON 89' '8.9 8.9'
expect_choice 'ON 75;90' '7.5 9.0'
expect_choice "ON $(nvcc --list-gpu-code | tr -d 'sm_' | sort -n | tail -1)" 99.0
expect_choice 'OFF ' 6.1
expect_choice 'OFF ' 8.9 -DHEAP_CUDA=OFF

cmake -S "$source" -B packing -DHEAP_DEVELOPMENT=OFF >/dev/null
cmake --install packing --prefix prefix >/dev/null
mkdir -p user/{first,second}
cat >user/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX CUDA)
add_subdirectory(first)
add_subdirectory(second)
END
for folder in first second; do
  touch user/$folder/unit.cu
  cat >user/$folder/CMakeLists.txt <<END
find_package(heap REQUIRED)
find_package(heap REQUIRED)
add_library($folder unit.cu)
target_link_libraries($folder PRIVATE heap::cuda)
END
done
cmake -S user -B siblings -DCMAKE_PREFIX_PATH="$work/prefix" -DCMAKE_CUDA_ARCHITECTURES=80 >/dev/null
