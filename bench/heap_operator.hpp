#pragma once

#include <heap/learn/rollout.hpp>
#include <heap/learn/scope.hpp>
#include <heap/learn/train_options.hpp>
#include <heap/pde/burgers.hpp>

#include <benchmark/benchmark.h>

#include <chrono>
#include <vector>

namespace heap::bench {

/// The paper's form and its d → 40 → 40 → 1 network, without weights.
template <Backend B>
Model paper_model(const detail::Instance<B>& instance) {
  Model model = detail::scope_of<B>({{}, [&](const auto& /*parameters*/) { return instance; }});
  model.options = paper_preset().form;
  model.learned.ansatz.dim = model.dim;
  model.learned.ansatz.matrix = {1 / instance.setting->length_scale()};
  model.learned.base.resize(model.learned.ansatz.parameters());
  return model;
}

/// One evaluation of the paper's operator on constrained Burgers, in `float`: sampling, assembly, the hypernetwork, the
/// norm estimates and the unroll. The ansatz is the d → 40 → 40 → 1 network, and the dimension is the benchmark's
/// argument. `torch_peer.py` times the same in PyTorch.
template <Backend B, Index Batch>
void heap_operator(benchmark::State& state) {
  using namespace detail;
  const int dim = static_cast<int>(state.range(0));
  const Instance<B> instance =
      instance_of<B>(Problem{Burgers{dim}, logistic(0.2), {.horizon = 0.2}}.subject_to(rate_at_most(0.1)));
  const std::vector<Instance<B>> members(Batch, instance);

  const Model model = paper_model(instance);

  // A random last layer makes the columns distinct.
  Hypernetwork<float, B> network(hypernetwork_sizes(model), 1);
  const View<float, B> last = network.layer(network.weights(), model.options.blocks + 1);
  last.assign(random_normal<float, B>(last.shape(), 2));
  last *= 0.01;
  Tensor<float, B> theta = random_normal<float, B>({Batch, model.learned.ansatz.parameters()}, 3);
  theta *= 0.2;
  Tensor<float, B> velocity(theta.shape());

  Assembler<float, B> assembler(model.learned.ansatz, members,
                                assembly_settings(model.options, model.options.time_steps));
  HeapOperator<float, B> heap(model, network, assembler.qp());
  const double progress = 0;
  assembler.draw(4, progress);
  heap.set_members(members);
  heap.set_progress({&progress, 1});
  typename B::Replay replay;
  const auto evaluate = [&] {
    replay([&] { heap(assembler.assemble(theta), theta, 0, velocity.view()); });
    B::synchronize();
  };
  for (int warm_up = 0; warm_up < 2; ++warm_up) evaluate();

  const auto begin = std::chrono::steady_clock::now();
  for ([[maybe_unused]] const auto iteration : state) evaluate();
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - begin;
  state.counters["ms_per_sample"] = elapsed.count() / static_cast<double>(state.iterations() * Batch);
  if (!all_finite(velocity)) state.SkipWithError("the velocity is not finite");
}

inline void over_dimensions(benchmark::internal::Benchmark* registered) {
  for (const int dim : {5, 10, 15, 20, 50, 100}) registered->Arg(dim);
  registered->Unit(benchmark::kMillisecond);
}

}  // namespace heap::bench
