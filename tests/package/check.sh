#!/usr/bin/env bash
# Builds and runs the README's program outside the source tree, in each way that a user may get the library. The
# argument, if any, is a build folder that has heap::compiled.
set -euo pipefail
source=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cp -r "$source/tests/package" user
awk '/^```cpp/ && !done { inside = 1; next } inside && /^```/ { inside = 0; done = 1 } inside' "$source/README.md" >user/readme.cpp
(cd "$source/include" && find heap -name '*.hpp' | grep -vE 'cuda|mpi\.hpp|nccl' | sort | sed 's/.*/#include <&>/') >user/every_header.hpp

configure() {
  cmake -S user -B "$1" -G Ninja -DCMAKE_EXPORT_COMPILE_COMMANDS=ON --log-level=WARNING "${@:2}"
  if grep -E '"command".*/(readme|two_units)\.dir' "$1/compile_commands.json" | grep -E 'march=|-Wshadow|-ffp-contract|HEAP_COMPILED' ||
    grep -E '/(tests|examples|bench)/' "$1/compile_commands.json"; then
    echo "the user's build has heap's own flags or targets" >&2
    return 1
  fi
}

# The geometric mean of the assets is itself lognormal, and a binomial tree prices the put on it at this.
expect_price() {
  "$1" | awk '{ print; if (($2 - 7.3635) ^ 2 < 0.04 ^ 2) right = 1 } END { exit !right }'
}

build() {
  cmake --build "$1" --parallel 1 --target "${@:2}" >"$1.log" || { cat "$1.log" && return 1; }
}

installed() {
  cmake -S "$source" -B packing -DHEAP_DEVELOPMENT=OFF --log-level=WARNING
  cmake --install packing --prefix prefix >/dev/null
  (cd packing && cpack >/dev/null)
  mkdir unpacked && tar -xf packing/heap-*.tar.gz -C unpacked --strip-components 1
  rmdir prefix/lib # where heap::compiled would be
  diff -r prefix unpacked
  rm -r prefix packing
  configure installed -DCMAKE_PREFIX_PATH="$work/unpacked"
  grep -q fopenmp installed/compile_commands.json
  build installed two_units
  installed/two_units
}

fetched() {
  "$source/tests/package/snapshot.sh" "$work/origin"
  configure fetched -DHEAP_URL="file://$work/origin" -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_CXX_FLAGS="-O1"
  build fetched readme
  expect_price fetched/readme
  cmake --install fetched --prefix nothing >/dev/null
  [[ ! -e nothing ]]
}

# From a tree in which the library has been built, moved after it was installed.
compiled() {
  cmake --install "$1" --prefix with_library >/dev/null
  mv with_library moved
  configure compiled -DCMAKE_PREFIX_PATH="$work/moved" -DCMAKE_CXX_FLAGS="-O2"
  TIMEFORMAT="against heap::compiled, the README's program compiled in %U s"
  time cmake --build compiled --target readme_compiled >/dev/null
  expect_price compiled/readme_compiled
}

# From the installed headers, without CMake.
bare() {
  g++ -std=c++20 -O1 -I unpacked/include user/readme.cpp -o bare
  expect_price ./bare
}

# As a folder of the user's project it is what FetchContent makes it, so configuring is enough.
configure folder -DHEAP_FOLDER="$source"
fetched &
installed
bare
[[ $# == 0 ]] || compiled "$source/$1"
wait $!
