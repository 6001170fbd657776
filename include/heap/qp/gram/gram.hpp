#pragma once

#include <heap/qp/gram/gram_factor.hpp>
#include <heap/qp/gram/row_intervals.hpp>

#include <cmath>
#include <optional>

namespace heap::detail {

struct GramSettings {
  double regularisation = 1e-7;  // the damping over the trace of the Gram matrix
  int iterations = 30;           // of ADMM, when there are constraints
  int box_iterations = 300;      // when there is a box
  double slack = 0;              // above 0, a violation is allowed at the cost of its square over this
};

/// Solves a batch-1 `SampledQp` with a small ridge term, from one Cholesky factor. Without constraints that is one
/// least-squares solve. With them it is ADMM on the splitting z = M v (and s = v for a box): the v-step is the same
/// least-squares solve, and the z-step is a clamp. The iteration count is fixed, so nothing waits for the device and v
/// is a continuous function of the data, which the step control relies on.
template <Real T, Backend B>
class GramSolver {
 public:
  /// Keeps a reference to `qp`, whose numbers may change between solves.
  HEAP_DIRECTS GramSolver(const SampledQp<T, B>& qp, const GramSettings& settings)
      : qp_(&qp),
        settings_(settings),
        intervals_(qp),
        factor_(qp.jacobian, qp.slabs(), intervals_.mix()),
        split_(factor_.row_shape()),
        dual_(split_),
        fitted_(split_),
        wanted_(split_),
        weights_(Shape{factor_.row_shape()[1], 1}),
        boxed_(Shape{1, 1, qp.parameters()}),
        box_dual_(boxed_),
        anchor_(boxed_),
        expected_(boxed_),
        expected_rows_(split_) {
    weights_[0].assign(1);
    if (split_.shape()[1] > 1 || std::isfinite(qp.box)) {
      unhindered_.emplace(qp.jacobian, qp.slabs(), std::span(intervals_.mix()).first(qp.slabs()));
    }
  }

  const RowIntervals<T, B>& intervals() const { return intervals_; }
  bool in_sample_space() const { return factor_.in_sample_space(); }

  void set_regularisation(double regularisation) { settings_.regularisation = regularisation; }

  /// From now on the ridge pulls towards `share` times `velocity`, and not to zero. A velocity that earlier points gave
  /// then supplies what the present ones leave open. A box ignores it.
  void expect(ConstView<T, B> velocity, double share) { expected_ = velocity.reshaped(boxed_.shape()) * share; }

  /// Writes the answer to `velocity`, a contiguous view of one number per parameter.
  void solve(const View<T, B>& velocity) {
    const View<T, B> v = velocity.reshaped(boxed_.shape());
    const bool has_box = std::isfinite(qp_->box);
    factor_.factorise(settings_.regularisation + (has_box ? box_penalty : 0));
    if (qp_->constraints() > 0 || has_box) {
      intervals_.update(*qp_, settings_.slack == 0);
      start();
    }
    if (has_box) return iterate_in_box(v);

    factor_.apply(expected_, expected_rows_.view());
    for (int iteration = 1; qp_->constraints() > 0 && iteration < settings_.iterations; ++iteration) {
      wanted_ = split_ - dual_ - expected_rows_;
      factor_.project(wanted_, fitted_.view());
      fitted_ += expected_rows_;
      update_rows();
    }
    if (qp_->constraints() == 0) split_ = qp_->target;
    wanted_ = split_ - dual_ - expected_rows_;
    factor_.solve(wanted_, v);
    v += expected_;
  }

 private:
  static constexpr double box_penalty = 3e-3;

  /// Starts from the answer for unlimited capacity, the target moved into its interval. Rows without a target, and the
  /// box, start from the fit to that alone: ADMM holds them near where they were, and would be slow to forget zero.
  void start() {
    if (unhindered_) {
      const View<T, B> first = wanted_.view().slice(1, 0, 1);
      first.assign(clamp(qp_->target, intervals_.lower()[0][0], intervals_.upper()[0][0]));
      unhindered_->factorise(settings_.regularisation);
      unhindered_->solve(first, boxed_.view());
      factor_.apply(boxed_, fitted_.view());
    }
    wanted_ = select(weights_, qp_->target, fitted_);
    restrict_rows(1);
    dual_.view().assign(0);
  }

  void update_rows() {
    dual_ += fitted_;
    wanted_ = (weights_ * qp_->target + dual_) / (weights_ + 1);
    restrict_rows(2);
    dual_ -= split_;
  }

  /// Minimises stiffness (z − wanted)² within the intervals, or with their violation as a penalty.
  HEAP_DIRECTS void restrict_rows(double stiffness) {
    const auto& lower = intervals_.lower();
    const auto& upper = intervals_.upper();
    if (settings_.slack == 0) return split_.view().assign(clamp(wanted_, lower, upper));
    // The optimality condition is piecewise linear and increasing, so its root is a min of maxes of the pieces' roots.
    const auto give = (weights_ * (stiffness - 1) + 1) * settings_.slack;
    const T huge = std::sqrt(std::numeric_limits<T>::max());
    const auto root = [&](const auto& limits, int count) { return (give * wanted_ + limits) / (give + count); };
    const auto low = max(lower, -huge);
    split_ = min(max(wanted_, root(low, 1)), max(root(upper, 1), root(low + upper, 2)));
  }

  HEAP_DIRECTS void iterate_in_box(const View<T, B>& v) {
    const double pull = box_penalty / (box_penalty + settings_.regularisation);
    boxed_ = clamp(boxed_, -qp_->box, qp_->box);
    box_dual_.view().assign(0);
    for (int iteration = 0; iteration < settings_.box_iterations; ++iteration) {
      anchor_ = (boxed_ - box_dual_) * pull;
      factor_.apply(anchor_, fitted_.view());
      wanted_ = split_ - dual_ - fitted_;
      factor_.solve(wanted_, v);
      v += anchor_;
      factor_.apply(v, fitted_.view());
      update_rows();
      box_dual_ += v;
      boxed_ = clamp(box_dual_, -qp_->box, qp_->box);
      box_dual_ -= boxed_;
    }
    v.assign(boxed_);
  }

  const SampledQp<T, B>* qp_;
  GramSettings settings_;
  RowIntervals<T, B> intervals_;
  GramFactor<T, B> factor_;
  std::optional<GramFactor<T, B>> unhindered_;  // of the residual rows alone
  Tensor<T, B> split_;
  Tensor<T, B> dual_;
  Tensor<T, B> fitted_;
  Tensor<T, B> wanted_;
  Tensor<T, B> weights_;  // 1 for the group that has a target, else 0
  Tensor<T, B> boxed_;
  Tensor<T, B> box_dual_;
  Tensor<T, B> anchor_;
  Tensor<T, B> expected_;
  Tensor<T, B> expected_rows_;
};

}  // namespace heap::detail
