#pragma once

#include <heap/backend/backend.hpp>

#include <benchmark/benchmark.h>

#include <chrono>
#include <cstddef>
#include <ctime>
#include <functional>

namespace heap::bench {

/// Each program defines these for its backend.
template <Backend B>
struct Memory {
  /// Runs one benchmark with a count of its own.
  static void watch(const std::function<void()>& benchmark);
  /// The most that the watched benchmark has held so far.
  static std::size_t peak_bytes();
};

struct Work {
  double operations = 0;  // of one call, from operations.hpp
  Index samples = 1;
  int warm_ups = 1;
};

/// Times `call` by the wall clock, and sets the counters that all benchmarks have.
template <Backend B>
void measure(benchmark::State& state, const Work& work, const std::function<void()>& call) {
  const auto finish = [&] {
    call();
    B::synchronize();
  };
  for (int warm_up = 0; warm_up < work.warm_ups; ++warm_up) finish();

  const std::clock_t cpu_begin = std::clock();
  const auto begin = std::chrono::steady_clock::now();
  for ([[maybe_unused]] const auto iteration : state) finish();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - begin;
  const double cpu_seconds = static_cast<double>(std::clock() - cpu_begin) / CLOCKS_PER_SEC;

  const auto calls = static_cast<double>(state.iterations());
  const double samples = calls * static_cast<double>(work.samples);
  state.counters["ms_per_sample"] = 1e3 * elapsed.count() / samples;
  state.counters["cpu_ms_per_sample"] = 1e3 * cpu_seconds / samples;
  state.counters["samples"] = static_cast<double>(work.samples);
  state.counters["peak_bytes"] = static_cast<double>(Memory<B>::peak_bytes());
  if (work.operations > 0) state.counters["flop_per_s"] = work.operations * calls / elapsed.count();
}

}  // namespace heap::bench
