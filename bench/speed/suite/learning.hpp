#pragma once

#include <heap/learn/training/adam.hpp>
#include <heap/learn/training/batch_work.hpp>

#include "workload.hpp"

/// The paper's operator, and its training, in `float`. The work does not depend on the weights, so they are random.
namespace heap::bench {

/// One evaluation: sampling, assembly, the hypernetwork, the norm estimates and the unroll.
template <Backend B>
struct Evaluation {
  Workload<B> load;
  Hypernetwork<float, B> network = load.network();
  Assembler<float, B> assembler{load.model.learned.ansatz, load.members,
                                grouped_settings<B>(load.model, load.members, load.model.options.time_steps, false, 0)};
  HeapOperator<float, B> heap{load.model, network, assembler};
  Tensor<float, B> velocity{load.theta.shape()};

  explicit Evaluation(const Case& sizes) : load(sizes) {
    const double progress = 0;
    assembler.draw(Workload<B>::key, progress);
    heap.set_members(load.members);
    heap.set_progress({&progress, 1});
  }

  void operator()() { heap(assembler, load.theta, 0, velocity.view()); }
};

template <Backend B>
void heap_operator(benchmark::State& state, const Case& sizes) {
  Evaluation<B> evaluation(sizes);
  evaluation();
  const Workload<B>& load = evaluation.load;
  const Shortcuts taken = evaluation.heap.shortcuts();
  Work work = load.work(load.operations().heap_operator(load.model, taken));
  work.warm_ups = 2;  // the second records the replay
  typename B::Replay replay;
  measure<B>(state, work, [&] { replay([&] { evaluation(); }); });
  state.counters["short_cuts"] = static_cast<double>(taken.first + taken.last);
  require_finite_result(evaluation.velocity);
}

/// 64 solves, from θ(0) on the host to the trajectories on the host.
template <Backend B>
void batch_solve(benchmark::State& state, const Case& sizes) {
  const Workload<B> load(sizes, paper_preset().batch);
  const Hypernetwork<float, B> network = load.network();
  const std::vector<std::vector<double>> thetas = load.host_thetas();
  const int steps = load.model.options.time_steps;
  Rollout<B> rollout(load.model, network, load.members, steps, true);
  std::vector<Trajectory> paths;
  Work work = load.work(4 * steps * load.operations().heap_operator(load.model, load.likely_shortcuts()));
  work.warm_ups = std::same_as<B, Cpu> ? 0 : 1;  // a CPU has no replay to record, and takes seconds
  measure<B>(state, work, [&] { paths = rollout(load.members, thetas, 0); });
  if (sound_states(paths[0]) <= steps) throw RunError("the solve diverged");
}

/// All that the trainer holds for a step, the buffers of the solutions that it explores between steps included.
template <Backend B>
struct Training {
  Workload<B> load;
  Hypernetwork<float, B> network = load.network();
  Adam<float, B> adam{network.weights().size(),
                      {.beta2 = 0.99, .epsilon = 1e-12, .max_norm = load.options.max_gradient_norm}};
  BatchWork<B> work{load.options, load.model.learned};
  Cohort cohort{0, load.members, load.host_thetas()};
  States states;

  Training(const Case& sizes, Gradient gradient) : load(sizes, paper_preset().batch) {
    load.options.gradient = gradient;
    work.set_operator(load.model, network, cohort);
    for (Index m = 0; m < load.batch(); ++m) states.add(cohort.members[m], cohort.starts[m], 0);
  }

  void measure_steps(benchmark::State& state, const Work& each, const std::function<void(std::uint64_t)>& gradient) {
    Random random;
    measure<B>(state, each, [&] {
      gradient(random.next_key());
      adam.step(network.weights(), load.options.learning_rate);
    });
    // The weights and the two moments.
    state.counters["state_bytes"] = 3 * sizeof(float) * static_cast<double>(network.weights().size());
    if (adam.progress().skipped > 0) throw RunError("a gradient is not finite");
  }
};

/// The local gradient at 64 states, and Adam's step.
template <Backend B>
void training_step(benchmark::State& state, const Case& sizes) {
  Training<B> training(sizes, Gradient::local);
  const Workload<B>& load = training.load;
  Work work = load.work(load.operations().local_gradient(load.model, load.likely_shortcuts()));
  work.operations += Operations::adam(load.model);
  training.measure_steps(state, work, [&](std::uint64_t key) {
    training.work.local_gradient(training.states, key, training.adam.gradient());
  });
}

/// The paper's training step: 64 solves, the continuous adjoint back along them, and Adam's step.
template <Backend B>
void training_path(benchmark::State& state, const Case& sizes) {
  Training<B> training(sizes, Gradient::continuous);
  training.measure_steps(
      state, {.samples = training.load.batch(), .warm_ups = std::same_as<B, Cpu> ? 0 : 1},
      [&](std::uint64_t key) { training.work.path_gradient(training.cohort, key, training.adam.gradient()); });
}

}  // namespace heap::bench
