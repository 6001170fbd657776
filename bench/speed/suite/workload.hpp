#pragma once

#include <heap/evolve/assembly/rate_slopes.hpp>
#include <heap/learn/operator/rollout.hpp>
#include <heap/learn/operator/scope.hpp>
#include <heap/learn/training/train_options.hpp>
#include <heap/pde/models/burgers.hpp>
#include <heap/pde/models/initial.hpp>

#include <concepts>
#include <cstdint>
#include <vector>

#include "case.hpp"
#include "measure.hpp"
#include "operations.hpp"

namespace heap::bench {

using namespace detail;

inline Problem capped_burgers(int dim, double shift = 0.2) {
  return Problem{Burgers{dim}, logistic(shift), {.horizon = 0.2}}.subject_to(rate_at_most(0.1));
}

/// Of the operator and its kernels.
template <Backend B>
inline constexpr int usual_batch = std::same_as<B, Cpu> ? 8 : 64;

/// A batch of capped Burgers problems at the paper's sizes, with a random d → 40 → 40 → 1 network for each.
template <Backend B>
struct Workload {
  static constexpr std::uint64_t key = 4;  // of the points

  TrainOptions options;
  std::vector<Problem> members;
  Model model;  // without weights
  Tensor<float, B> theta;

  explicit Workload(const Case& sizes, int batch = usual_batch<B>) : options(paper_preset(sizes.dim)) {
    options.batch = or_usual(sizes.batch, batch);
    options.gradient = Gradient::local;
    options.form.points = or_usual(sizes.points, options.form.points);
    options.form.columns = or_usual(sizes.columns, options.form.columns);
    options.form.time_steps = or_usual(sizes.steps, options.form.time_steps);
    options.form.kind = sizes.cso > 0 ? OperatorKind::cso : OperatorKind::heap;
    if (sizes.tight > 0) options.form.box = 0.02;
    validate(options);
    members.assign(options.batch, capped_burgers(sizes.dim));
    model = scope_of({{}, [&](Parameters) { return members[0]; }});
    model.options = options.form;
    model.learned.ansatz = {.dim = model.dim, .form = NetworkForm{.map = ScaledMap{1 / setting().length_scale(0)}}};
    model.learned.base.resize(parameters());
    theta = random_normal<float, B>({options.batch, parameters()}, 3);
    theta *= 0.2;
  }

  const Setting& setting() const { return detail::setting_of(members[0]); }
  Index batch() const { return options.batch; }
  Index parameters() const { return model.learned.ansatz.parameters(); }
  Operations operations() const { return {model.learned.ansatz, model.options.points}; }

  /// Where the unroll is out of reach and cannot be asked: all that it could take, so that no rate is overstated.
  Shortcuts likely_shortcuts() const {
    const Index taken = std::same_as<B, Cpu> && model.options.columns > 4 ? 1 : 0;
    return {1, taken, taken};
  }

  /// For a call that does `operations_each` on every member.
  Work work(double operations_each) const { return {operations_each * options.batch, options.batch}; }

  std::vector<std::vector<double>> host_thetas() const {
    const std::vector<float> flat = theta.to_vector();
    std::vector<std::vector<double>> thetas;
    for (auto row = flat.begin(); row != flat.end(); row += parameters()) thetas.emplace_back(row, row + parameters());
    return thetas;
  }

  /// With the QPs of `theta` at t = 0.
  Assembler<float, B> assembler() const {
    Assembler<float, B> made(model.learned.ansatz, members, assembly_settings(model.options, model.options.time_steps));
    made.draw(key, 0.0);
    made.assemble(theta);
    return made;
  }

  /// A random last layer makes the columns distinct.
  Hypernetwork<float, B> network() const {
    Hypernetwork<float, B> made(hypernetwork_sizes(model), 1);
    const View<float, B> last = made.layer(made.weights(), model.options.blocks + 1);
    // Drawn in place, as a copy would count as memory that the benchmark holds.
    last.assign(Expression<float, B, RandomNode<true>>{{}, {2, last.shape().extents()}, last.shape()});
    last *= 0.01;
    return made;
  }
};

template <TensorLike Result>
void require_finite_result(const Result& result) {
  if (!all_finite(result)) throw RunError("the result is not finite");
}

}  // namespace heap::bench
