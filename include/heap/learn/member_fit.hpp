#pragma once

#include <heap/ansatz/fit.hpp>
#include <heap/learn/model.hpp>
#include <heap/pde/setting.hpp>
#include <heap/tensor/matmul.hpp>

#include <algorithm>
#include <memory>
#include <vector>

namespace heap::detail {

/// Fits the members of a family from the model's base, so that they land where the hypernetwork has been.
///
/// Every ansatz is linear in its last block of parameters. A ridge regression on that block alone, at fixed points,
/// is one small product for each member and is exact for a change of amplitude or offset. Only a member that it leaves
/// clearly worse than the base goes on to Gauss-Newton steps on all parameters.
template <Backend B>
class MemberFitter {
 public:
  explicit MemberFitter(const Learned& learned)
      : ansatz_(learned.ansatz),
        base_(learned.base),
        tolerance_(std::max(2 * learned.fit_error, 1e-3)),
        probes_(ansatz_.dim, fitted + judged) {}

  FitResult operator()(const Setting& setting) {
    if (const Sampler<double> sampler = setting.sampler(0); !is_prepared_for(sampler)) prepare(sampler);
    const std::vector<double> values = initial_values(setting.initial, probes_);
    const View<const double> g(values.data(), {1, fitted + judged});
    const Tensor<double> gap = g - base_values_;
    const Tensor<double> change = matmul(gap.view().slice(1, 0, fitted), regression_.view().transposed());
    const Tensor<double> gained = matmul(change, basis_.view().slice(1, fitted, judged));
    const auto error = gained - gap.view().slice(1, fitted, judged);

    FitResult fit{base_, 0, maximum(abs(error))};
    View<double>(fit.theta.data() + fit.theta.size() - change.size(), change.shape()) += change;
    // A product of many factors is so small that its squares underflow.
    const double size = std::max(maximum(abs(g)), fit.worst);
    if (size > 0) fit.error = norm(error / size) / std::max(norm(g.slice(1, fitted, judged) / size), 1e-16);
    return fit.error <= tolerance_ ? fit : polished(setting, fit);
  }

  bool is_familiar(const FitResult& fit) const { return fit.error <= 3 * tolerance_; }

 private:
  static constexpr Index fitted = 384;
  static constexpr Index judged = 128;

  bool is_prepared_for(const Sampler<double>& s) const {
    return regression_.size() > 0 && s.lower == sampler_.lower && s.width == sampler_.width &&
           s.metric.own == sampler_.metric.own && s.metric.common == sampler_.metric.common &&
           s.drift == sampler_.drift && s.duration == sampler_.duration;
  }

  void prepare(const Sampler<double>& sampler) {
    sampler_ = sampler;
    sample_into(probes_, sampler, 0);
    Factored<double, Cpu> jacobian(ansatz_.blocks(), 1, probes_.count);
    Tensor<double> jets;
    Evaluator<double, Cpu>{ansatz_}(View<const double>(base_.data(), {std::ssize(base_)}), probes_.coordinates,
                                    probes_.count, Order::factors, jets, &jacobian);
    base_values_ = jets[value_row];

    // The rows of J are weighted, as the fit should be; dividing by the weights gives the plain basis.
    const FactorBlock last = ansatz_.blocks().back();
    const auto factors = jacobian.factors()[0];
    const Tensor<double> outer = factors.slice(0, last.input_row, last.inputs).split(0, last.inputs, 1) *
                                 factors.slice(0, last.delta_row, last.deltas);
    const Index n = Index{last.inputs} * last.deltas;
    const auto weighted = outer.view().reshaped({n, probes_.count});
    basis_ = weighted / jets[weight_row];
    const auto rows = weighted.slice(1, 0, fitted);
    Tensor<double> normal = matmul(rows, rows.transposed());
    const double ridge = 1e-9 * sum(square(rows)) + 1e-300;
    for (Index i = 0; i < n; ++i) normal(i, i) += ridge;
    Cpu::invert_positive(normal.data(), 1, n, n * n);
    regression_ = matmul(normal, rows);
    regression_ *= jets[weight_row].slice(0, 0, fitted);
  }

  FitResult polished(const Setting& setting, const FitResult& start) {
    if (!fitter_) fitter_ = std::make_unique<Fitter<B>>(ansatz_, 512);
    const FitResult fit = (*fitter_)(setting.initial, setting.initial_points(), start.theta,
                                     {.iterations = 20, .tolerance = tolerance_ / 2, .regularisation = 1e-4});
    return fit.error < start.error ? fit : start;
  }

  Ansatz ansatz_;
  std::vector<double> base_;
  double tolerance_;
  Sampler<double> sampler_{};
  PointSet probes_;
  Tensor<double> base_values_;
  Tensor<double> basis_;       // [last block, probes]
  Tensor<double> regression_;  // [last block, fitted]
  std::unique_ptr<Fitter<B>> fitter_;
};

}  // namespace heap::detail
