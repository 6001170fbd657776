#pragma once

#include <heap/ansatz/fit/fit.hpp>
#include <heap/learn/operator/random_start.hpp>
#include <heap/pde/setting.hpp>
#include <heap/tensor/matmul.hpp>

#include <algorithm>
#include <memory>
#include <vector>

namespace heap::detail {

/// Fits the members of a family from the model's base, so that they land where the hypernetwork has been.
///
/// Every ansatz but a user's is linear in its last block of parameters. A ridge regression on that block alone, at
/// fixed points, is one small product for each member and is exact for a change of amplitude or offset. Only a member
/// that it leaves clearly worse than the base goes on to Gauss-Newton steps on all parameters.
template <Backend B>
class MemberFitter {
 public:
  explicit MemberFitter(const Learned& learned)
      : ansatz_(learned.ansatz),
        base_(learned.base),
        base_error_(learned.fit_error),
        tolerance_(std::max(4 * learned.fit_error, learned.random_start ? 1e-2 : 1e-3)),
        probes_(ansatz_.dim, fitted + judged) {}

  FitResult operator()(const Setting& setting) {
    prepare_for(setting.sampler(0));
    const std::vector<double> values = initial_values(setting.initial, probes_);
    const View<const double> g(values.data(), {1, fitted + judged});
    if (const auto* network = setting.initial.of_x.target<NetworkInitial>();
        network && matches(network->theta(), g[0])) {
      return {network->theta(), 0, 0};
    }
    if (!ansatz_.traits().standard_parameters) return refitted(setting, {base_, HUGE_VAL, HUGE_VAL});
    const auto unseen = [](const auto& row) { return row.slice(-1, fitted, judged); };
    Tensor<double> gap = (g - jets_[value_row]) * jets_[weight_row];
    const Tensor<double> change = matmul(gap.view().slice(1, 0, fitted), regression_.view().transposed());
    const View<double> error = unseen(gap.view());
    matmul_into(error, change, unseen(basis_.view()), -1, 1);

    const double size = norm(unseen(g) * unseen(jets_[weight_row]));
    FitResult fit{base_, fit_error(norm(error), size, judged), maximum(abs(error))};
    View<double>(fit.theta.data() + fit.theta.size() - change.size(), change.shape()) += change;
    return fit.error <= tolerance_ ? fit : refitted(setting, fit);
  }

  bool is_familiar(const FitResult& fit) const { return fit.error <= 2 * tolerance_; }

  /// How many members have needed Gauss-Newton steps.
  Index refits() const { return refits_; }

 private:
  static constexpr Index fitted = 384;
  static constexpr Index judged = 128;

  /// A network of another model may have as many parameters, and other features.
  bool matches(const std::vector<double>& theta, const View<const double>& values) const {
    if (theta.size() != base_.size()) return false;
    Tensor<double> jets;
    Evaluator<double, Cpu>{ansatz_}(View<const double>(theta.data(), {std::ssize(theta)}), probes_.coordinates,
                                    probes_.count, Order::value, jets);
    return norm(jets[value_row] - values) <= 1e-9 * norm(values);
  }

  void prepare_for(const Sampler<double>& sampler) {
    // Samplers that agree on their first points are taken to be the same.
    std::vector<double> first_points = sample(sampler, 0, point_group).coordinates.to_vector();
    if (first_points == first_points_) return;
    first_points_ = std::move(first_points);
    sample_into(probes_, sampler, 0);
    Factored<double, Cpu> jacobian(ansatz_.blocks(), 1, probes_.count);
    Evaluator<double, Cpu>{ansatz_}(View<const double>(base_.data(), {std::ssize(base_)}), probes_.coordinates,
                                    probes_.count, Order::factors, jets_, &jacobian);

    const FactorBlock last = ansatz_.blocks().back();
    const auto factors = jacobian.factors()[0];
    const Tensor<double> outer = factors.slice(0, last.input_row, last.inputs).split(0, last.inputs, 1) *
                                 factors.slice(0, last.delta_row, last.deltas);
    const Index n = Index{last.inputs} * last.deltas;
    basis_ = outer.view().reshaped({n, probes_.count});
    const auto rows = basis_.view().slice(1, 0, fitted);
    Tensor<double> normal = matmul(rows, rows.transposed());
    const double trace = sum(square(rows));
    const Tensor<double> penalty = penalty_matrix(n);
    normal += penalty * (trace * std::max(square(base_error_), 1e-9));
    for (Index i = 0; i < n; ++i) normal(i, i) += 1e-13 * trace + 1e-300;
    Cpu::invert_positive(normal.data(), 1, n, n * n);
    regression_ = matmul(normal, rows);
  }

  /// The ridge keeps the regression from chasing what the base could not fit, but leaves free the multiples of the base
  /// and the last parameter, a network's bias.
  Tensor<double> penalty_matrix(Index n) const {
    Tensor<double> direction(Shape{n, 1}, std::span(base_).last(n));
    direction(n - 1, 0) = 0;
    Tensor<double> penalty = direction * direction.view().transposed() / -(sum(square(direction)) + 1e-300);
    for (Index i = 0; i < n - 1; ++i) penalty(i, i) += 1;
    return penalty;
  }

  FitResult refitted(const Setting& setting, const FitResult& start) {
    ++refits_;
    if (!fitter_) fitter_ = std::make_unique<Fitter<double, B>>(ansatz_, 512);
    const FitResult fit = (*fitter_)(setting.initial, setting.initial_points(), start.theta,
                                     {.iterations = 20, .tolerance = tolerance_ / 2, .regularisation = 1e-4});
    return fit.error < start.error ? fit : start;
  }

  Ansatz ansatz_;
  std::vector<double> base_;
  double base_error_;
  double tolerance_;
  std::vector<double> first_points_;
  PointSet probes_;
  Tensor<double> jets_;        // of the base, at the probes
  Tensor<double> basis_;       // [last block, probes]
  Tensor<double> regression_;  // [last block, fitted]
  std::unique_ptr<Fitter<double, B>> fitter_;
  Index refits_ = 0;
};

}  // namespace heap::detail
