// The suite of heap_bench on the card, and two benchmarks that only a card has.
#include <heap/cuda.hpp>
#include <heap/learn/train.hpp>

#include <cstdio>
#include <thread>

#include "../speed/suite/suite.hpp"

namespace heap::bench {

/// Each host thread has its own stream and its own count of the card's memory.
template <>
void Memory<Cuda>::watch(const std::function<void()>& benchmark) {
  std::thread(benchmark).join();
}

template <>
std::size_t Memory<Cuda>::peak_bytes() {
  return Cuda::peak_bytes();
}

namespace {

/// A whole short training run at the paper's sizes, for its memory.
void training_run(benchmark::State& state, const Case& sizes) {
  const Family family({{"shift", 0.18, 0.22}}, [&](Parameters p) { return capped_burgers(sizes.dim, p[0]); });
  TrainOptions options = paper_preset(sizes.dim);
  options.steps = 3;
  measure<Cuda>(state, {.warm_ups = 0}, [&] { train<Cuda>(family, options); });
}

void heap_operator_tf32(benchmark::State& state, const Case& sizes) {
  Cuda::use_tf32(true);  // for this benchmark's thread
  heap_operator<Cuda>(state, sizes);
}

}  // namespace
}  // namespace heap::bench

int main(int argc, char** argv) {
  using namespace heap::bench;
  Families known = families<heap::Cuda>();
  known.insert({{"TrainingRun", training_run}, {"Tf32Operator", heap_operator_tf32}});
  try {
    return run_suite<heap::Cuda>(argc, argv, known);
  } catch (const heap::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
