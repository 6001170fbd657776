#include <chrono>
#include <cstdio>
#include <vector>

#include "../../examples/heap/compiled_cuda.hpp"
#include "../heap_operator.hpp"

namespace heap::bench {
namespace {

constexpr Index batch = 64;

Problem<Burgers> capped_burgers(int dim, double shift) {
  return Problem{Burgers{dim}, logistic(shift), {.horizon = 0.2}}.subject_to(rate_at_most(0.1));
}

/// The card's memory over a whole short training run at the paper's sizes.
void training_memory(benchmark::State& state) {
  const int dim = static_cast<int>(state.range(0));
  const Family family({{"shift", 0.18, 0.22}}, [&](Parameters p) { return capped_burgers(dim, p[0]); });
  TrainOptions options = paper_preset();
  options.steps = 3;
  options.ansatz.use_symmetry = false;
  for ([[maybe_unused]] const auto iteration : state) train<Cuda>(family, options);
  state.counters["peak_gb"] = static_cast<double>(Cuda::peak_bytes()) / 1e9;
}

/// 64 solves by the paper's operator, from θ(0) on the host to the trajectories on the host. The arguments are the
/// dimension and the RK4 steps. The work does not depend on the weights, so they are untrained.
void batch_solve(benchmark::State& state) {
  using namespace detail;
  const int dim = static_cast<int>(state.range(0));
  const std::vector<Instance<Cuda>> members(batch, instance_of<Cuda>(capped_burgers(dim, 0.2)));
  const Model model = paper_model(members[0]);
  const std::vector<std::vector<double>> thetas(batch, random_parameters(model.learned.ansatz, 1));
  const Hypernetwork<float, Cuda> network(hypernetwork_sizes(model), 1);
  Rollout<Cuda> rollout(model, network, members, static_cast<int>(state.range(1)), true);
  std::vector<Trajectory> paths = rollout(members, thetas, 0);
  for ([[maybe_unused]] const auto iteration : state) paths = rollout(members, thetas, 0);
  if (sound_states(paths[0]) <= paths[0].steps()) state.SkipWithError("the solve diverged");
}

void heap_operator_tf32(benchmark::State& state) {
  Cuda::use_tf32(true);
  heap_operator<Cuda, batch>(state);
  Cuda::use_tf32(false);
}

BENCHMARK(training_memory)->Name("TrainingMemory")->Arg(100)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK(heap_operator<Cuda, batch>)->Name("HeapOperator")->Apply(over_dimensions);
BENCHMARK(heap_operator_tf32)->Name("HeapOperatorTf32")->Apply(over_dimensions);
BENCHMARK(heap_operator<Cuda, 1>)->Name("HeapOperatorSingle")->Apply(over_dimensions);
BENCHMARK(batch_solve)->Name("BatchSolve")->ArgsProduct({{5, 100}, {10, 20}})->Unit(benchmark::kSecond);

}  // namespace
}  // namespace heap::bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  try {
    benchmark::RunSpecifiedBenchmarks();
  } catch (const heap::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
