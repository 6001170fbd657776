#pragma once

#include <heap/ad/tape.hpp>
#include <heap/evolve/assembly/adjoint_kernels.hpp>
#include <heap/evolve/assembly/assembler.hpp>
#include <heap/qp/jacobian/qp_gradient.hpp>

#include <algorithm>

namespace heap::detail {

/// Throws `InputError` for what the adjoint does not cover.
inline void require_differentiable(const Ansatz& ansatz, const Setting& setting) {
  const auto require_that = [](bool covered, const char* what) {
    require(covered, "gradient: training through time does not cover ", what, "; use the local gradient");
  };

  for (const ConstraintData& constraint : setting.constraints)
    require_that(!constraint.is_integral(), "a constraint on an integral");
  require_that(!ansatz.traits().adjoint_needs_diagonal_noise || setting.metric.is_diagonal(),
               "a separable ansatz under correlated noise");
}

/// Takes a gradient with respect to an `Assembler`'s QPs back to θ. Kernels reverse each point's work, and leave its
/// share of the gradient as outer products; matrix products then sum those over the points. It refers to the assembler.
template <Real T, Backend B>
class AssemblyAdjoint {
 public:
  AssemblyAdjoint(const Ansatz& ansatz, Assembler<T, B>& assembler)
      : ansatz_(ansatz),
        assembler_(assembler),
        linearised_(std::ssize(assembler.members_)),
        gradient_(qp(), ansatz.traits().fixed_blocks),
        seeds_(Shape{qp().batch(), seed_gradient + ansatz.dim, qp().jacobian.ref().pitch}) {
    require_covered();
    const auto* own = std::get_if<OwnForm>(&ansatz.form);
    own_code_.assign(std::array{own != nullptr ? &own->code->adjoint() : nullptr});
    if (!ansatz.is_network()) return;
    const Index first_rows = 2 * directions_at_once * blocks()[0].deltas;
    first_layer_ = Tensor<T, B>(Shape{qp().batch(), first_rows, pitch_for(qp().slab_size())});
    first_sums_ = Tensor<T, B>(first_layer_.shape().with(2, 1));
    outer_ = Tensor<T, B>(Shape{qp().batch(), blocks().back().input_row - blocks()[1].input_row,
                                pitch_for(directions_at_once * qp().slab_size())});
  }

  /// Assembles at `theta`, and returns a zero gradient for later nodes of the tape to add to. `backward` then passes it
  /// on to `theta`; the assembler must be left alone until then.
  QpGradient<T, B>& record(const Var<T, B>& theta, double elapsed) {
    require_covered();
    if (!std::ranges::equal(members_, assembler_.members_, {}, Access::data<Problem>, Access::data<Problem>)) {
      members_ = assembler_.members_;
      linearised_.set_members(members_, true);
    }
    const Shape needed = seeds_.shape().with(1, assembler_.arguments(theta.value(), elapsed, nullptr).trace_rows());
    if (trace_.shape() != needed) trace_ = Tensor<T, B>(needed);
    assembler_.assemble(theta.value(), elapsed, trace_.data());
    gradient_.clear();
    theta.tape().on_backward([this, theta, elapsed] { run(theta.value(), elapsed, theta.gradient()); });
    return gradient_;
  }

 private:
  /// Their factors wait in memory for the sum over points, so a few at a time keep it small at any dimension.
  static constexpr Index directions_at_once = 4;

  const SampledQp<T, B>& qp() const { return assembler_.qp(); }
  const std::vector<FactorBlock>& blocks() const { return qp().jacobian.blocks(); }

  Index work_rows(const AnsatzRef<T>& ansatz) const {
    if (ansatz.kind == KernelKind::product) return SeparableAdjoint<Lane<T>>::work_rows(ansatz);
    if (ansatz.kind == KernelKind::own) return own_code_.rows();
    int columns = 0;
    for (const Problem& member : assembler_.members_)
      columns = std::max(columns, setting_of(member).metric.column_count(ansatz.dim));
    return NetworkAdjoint<Lane<T>>::work_rows(ansatz, columns);
  }

  void require_covered() const {
    for (const Problem& member : assembler_.members_) require_differentiable(ansatz_, setting_of(member));
  }

  void run(ConstView<T, B> theta, double elapsed, const View<T, B>& of_theta) {
    const View<T, B> of_factors = gradient_.jacobian.sums.factors();
    const AssemblyAdjointArguments<T> in{assembler_.arguments(theta, elapsed, trace_.data()), columns_of(seeds_.view()),
                                         columns_of(of_factors), own_code_[0]};
    AssemblyArguments<T> linearised = in.assembly;
    linearised.equations = linearised_.data();
    B::template for_each_point<T>(qp().batch(), qp().slab_size(), linearised_.rows(),
                                  RateSlopeKernel<T>{linearised, gradient_.target.data(), in.seeds});
    B::template for_each_point<T>(qp().batch(), qp().slab_size(), 0,
                                  SeedKernel<T>{in, gradient_.target.data(), gradient_.bounds.data()});

    const Index scratch = work_rows(in.assembly.ansatz);
    for (Index s = 0; ansatz_.is_network() && s < qp().slabs(); ++s) {
      if (assembler_.host_slabs_[s].order >= Order::diffusion) through_curvatures(in, s, scratch, of_theta);
    }
    B::template for_each_point<T>(qp().batch(), qp().jacobian.points(), scratch, PointAdjointKernel<T>{in});
    for (const FactorBlock& block : blocks()) {
      add_outer_products(of_theta, block, block.inputs, qp().jacobian.factors(), of_factors, 0);
      add_outer_products(of_theta, block, block.inputs, of_factors, qp().jacobian.factors(), 0);
    }
  }

  void through_curvatures(const AssemblyAdjointArguments<T>& in, Index slab, Index scratch,
                          const View<T, B>& of_theta) {
    const auto is_uncoupled = [](const Problem& member) { return setting_of(member).metric.is_diagonal(); };
    const CurvaturePlan plan =
        CurvaturePlan::of(in.assembly.ansatz, std::ranges::all_of(assembler_.members_, is_uncoupled));
    const Index points = qp().slab_size();
    const Index rows = Index{plan.span} * blocks()[0].deltas;
    for (int first = 0; first < plan.count; first += directions_at_once) {
      const int count = std::min<int>(directions_at_once, plan.count - first);
      B::template for_each_point<T>(qp().batch(), points, scratch,
                                    CurvatureKernel<T>{in, plan, slab * points, first, count,
                                                       columns_of(first_layer_.view()), columns_of(outer_.view())});
      const View<T, B> sums = first_sums_.view().slice(1, 0, count * rows);
      sum_into(sums, first_layer_.view().slice(1, 0, count * rows).slice(2, 0, points));
      of_theta.slice(1, first * rows, count * rows) += sums.pick(2, 0);
      const View<T, B> outer = outer_.view().slice(2, 0, count * points);
      for (std::size_t l = 1; l + 1 < blocks().size(); ++l) {
        add_outer_products(of_theta, blocks()[l], blocks()[l].inputs - 1, outer, outer, blocks()[1].input_row);
      }
    }
  }

  /// Adds to the first `inputs` rows of a block. The rows of `left` and `right` are the factors' from `first_row` on.
  static void add_outer_products(const View<T, B>& of_theta, const FactorBlock& block, Index inputs,
                                 ConstView<T, B> left, ConstView<T, B> right, Index first_row) {
    matmul_into(of_theta.slice(1, block.offset, inputs * block.deltas).split(1, inputs, block.deltas),
                left.slice(1, block.input_row - first_row, inputs),
                right.slice(1, block.delta_row - first_row, block.deltas).transposed(), 1, 1);
  }

  Ansatz ansatz_;
  Assembler<T, B>& assembler_;

  std::vector<Problem> members_;  // whose right-hand sides are in `linearised_`
  ResidentEquations<T, B> linearised_;
  ResidentCode<T, B> own_code_;
  QpGradient<T, B> gradient_;
  Tensor<T, B> trace_;
  Tensor<T, B> seeds_;
  Tensor<T, B> first_layer_;
  Tensor<T, B> first_sums_;
  Tensor<T, B> outer_;
};

}  // namespace heap::detail
