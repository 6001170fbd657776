#!/usr/bin/env bash
# Fuzzes the file readers under the sanitizers for a number of seconds, by default 300. Needs clang++ with libFuzzer,
# and `./run test` first: the mutation test writes the valid inputs that the fuzzer starts from.
set -euo pipefail
cd "$(dirname "$0")/../.."
mkdir -p build/fuzz/corpus
HEAP_FUZZ_CORPUS=build/fuzz/corpus build/bin/test_io "readers survive*"
clang++ -std=c++20 -O1 -gline-tables-only -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -Iinclude -Itests \
  tests/fuzz/fuzzer.cpp -o build/fuzz/fuzzer
build/fuzz/fuzzer build/fuzz/corpus -artifact_prefix=build/fuzz/ -max_total_time="${1:-300}" -timeout=10 \
  -malloc_limit_mb=256 -print_final_stats=1
