#pragma once

#include <heap/core/random.hpp>
#include <heap/pde/equation/metric.hpp>
#include <heap/pde/equation/rhs.hpp>

#include <algorithm>
#include <optional>
#include <vector>

namespace heap::HEAP_SIMD::detail {

/// An equation's drift and diffusion as the process dy = b dt + σ dW, on the host. y is x, or log x.
class Dynamics {
 public:
  using V = Packet<double>;

  HEAP_DIRECTS explicit Dynamics(const EquationData& equation)
      : dim_(equation.dim),
        logarithmic_(equation.diffusion.logarithmic),
        drifts_(on_each_axis(equation.drift, dim_, "drift")) {
    const int dim = dim_;
    if (equation.varying != Varying::no) local_sigma_ = lower(equation.local_sigma);
    if (!equation.local_drift.outputs.empty()) local_drift_ = lower(equation.local_drift);
    const CorrelationData& correlation = equation.diffusion.correlation;
    require(correlation.dim == 0 || correlation.dim == dim, "the correlation or diffusion matrix has ", correlation.dim,
            " rows, but there are ", dim, " dimensions");
    const std::vector<double> scales =
        on_each_axis(equation.diffusion.scales, dim, logarithmic_ ? "volatility" : "sigma");
    const auto all_are = [&](const auto& values, double value) { return std::ranges::count(values, value) == dim; };
    const bool one_scale = correlation.root.empty() && all_are(scales, scales[0]);
    if (correlation.root.empty()) metric_ = equicorrelated(one_scale ? scales[0] : 1, correlation.common);

    table_.reserve(scales.size() + correlation.root.size());  // so that the pointers stay good
    const auto append = [&](const std::vector<double>& values) {
      return &*table_.insert(table_.end(), values.begin(), values.end());
    };
    if (!one_scale) metric_.scales = append(scales);
    if (!correlation.root.empty()) metric_.matrix = append(correlation.root);
    metric_.columns = static_cast<int>(correlation.root.size()) / dim;
    measure_variances();
    uniform_ = metric_.is_uniform() && all_are(drifts_, drifts_[0]) && is_constant();

    if (equation.varying == Varying::entries) {
      require(metric_.is_uniform() && metric_.own == 1 && metric_.common == 0,
              "diffusion(at, i, k) gives all of sigma, so the constant diffusion must be isotropic(1) or lognormal(1)");
      metric_.columns = equation.noises;
    }
    metric_.varying = equation.varying;
  }

  HEAP_DIRECTS Dynamics(const Dynamics&) = delete;  // the metric points into the table
  Dynamics& operator=(const Dynamics&) = delete;

  const Metric<double>& metric() const { return metric_; }
  double constant_drift(int axis) const { return drifts_[axis]; }
  /// All that `metric` points at.
  const std::vector<double>& table() const { return table_; }

  /// Whether it is constant, and alike on all axes.
  bool is_uniform() const { return uniform_; }
  bool is_constant() const { return !local_sigma_ && !local_drift_; }
  bool has_local_drift() const { return local_drift_.has_value(); }

  /// Null for a constant σ.
  const Bytecode* local_sigma_code() const { return local_sigma_ ? &*local_sigma_ : nullptr; }
  /// Of y along one axis over unit time, from the constant part of σ.
  double variance(int axis) const { return variances_[axis]; }

  /// The metric's `local` rows.
  void local_sigma(const Place<V>& at, Rows<V> out) const {
    if (local_sigma_) run_local(host_interpreter<V>(*local_sigma_), at, metric_.local_rows(dim_), out);
  }

  /// As the equation states it: of x, or relative.
  void drift(const Place<V>& at, Rows<V> out) const {
    if (local_drift_) return run_local(host_interpreter<V>(*local_drift_), at, dim_, out);
    for (int i = 0; i < dim_; ++i) out.set(i, drifts_[i]);
  }

  Index work_rows() const { return metric_.local_rows(dim_) + metric_.column_count(dim_) + dim_; }

  /// Of y along one axis over unit time, where σ has these local rows.
  template <LaneType W>
  W variance(int axis, ConstRows<W> local) const {
    if (metric_.varying == Varying::no) return variances_[axis];
    if (metric_.varying == Varying::rows) return square(local[axis]) * variances_[axis];
    W sum = 0;
    for (int k = 0; k < metric_.columns; ++k) sum += square(local[k * dim_ + axis]);
    return sum;
  }

  /// Where `diffuse_by_normals` reads one for each column of σ.
  Rows<V> normals_in(Rows<V> work) const { return work.from(metric_.local_rows(dim_)); }

  /// Adds to `move` a random step of the diffusion in y, over `time`. In log x that includes Itô's term.
  void diffuse(const Place<V>& at, const V& time, std::uint64_t key, Index point, Rows<V> move, Rows<V> work) const {
    for (int k = 0; k < metric_.column_count(dim_); ++k) normals_in(work).set(k, draw<V>(key, point, k).normal);
    diffuse_by_normals(at, time, move, work);
  }

  /// It leaves the local rows of σ at the start of `work`.
  void diffuse_by_normals(const Place<V>& at, const V& time, Rows<V> move, Rows<V> work) const {
    const int columns = metric_.column_count(dim_);
    const Rows<V> normal = normals_in(work);
    const Rows<V> mixed = normal.from(columns);
    local_sigma(at, work);
    V shared = 0;
    for (int k = 0; k < columns; ++k) shared += normal[k];
    if (metric_.matrix != nullptr) dense_into<V>(mixed, {metric_.matrix, dim_, 1}, columns, dim_, read_only(normal));
    const V root = sqrt(time);
    for (int i = 0; i < dim_; ++i) {
      V noise = 0;
      if (metric_.varying == Varying::entries) {
        for (int k = 0; k < columns; ++k) noise += work[k * dim_ + i] * normal[k];
      } else {
        const V factor = metric_.varying == Varying::rows ? work[i] : V(1);
        noise = metric_.matrix != nullptr ? mixed[i] : normal[i] * metric_.own + shared * metric_.common;
        noise *= factor * (metric_.scales != nullptr ? metric_.scales[i] : 1);
      }
      move.add(i, logarithmic_ ? root * noise - time * variance(i, read_only(work)) / 2 : root * noise);
    }
  }

 private:
  /// The symmetric square root of the covariance.
  Metric<double> equicorrelated(double sigma, double correlation) const {
    if (dim_ == 1) return {sigma, 0};
    const double along_diagonal = 1 + (dim_ - 1) * correlation;
    require(along_diagonal >= -matrix_slack * dim_, "correlation must be at least ", -1.0 / (dim_ - 1), " for ", dim_,
            " assets, or their correlation matrix is not positive semi-definite; got ", correlation);
    const double own = sigma * std::sqrt(std::max(1 - correlation, 0.0));
    return {own, (sigma * std::sqrt(std::max(along_diagonal, 0.0)) - own) / dim_};
  }

  void measure_variances() {
    for (int i = 0; i < dim_; ++i) {
      double total = square(metric_.own) + metric_.common * (2 * metric_.own + dim_ * metric_.common);
      for (int k = 0; k < metric_.columns; ++k) total += square(metric_.matrix[k * dim_ + i]);
      variances_.push_back(total * square(metric_.scales != nullptr ? metric_.scales[i] : 1));
    }
  }

  int dim_;
  bool logarithmic_;
  bool uniform_ = true;
  std::vector<double> drifts_;
  std::optional<Bytecode> local_sigma_;
  std::optional<Bytecode> local_drift_;
  std::vector<double> table_;
  std::vector<double> variances_;
  Metric<double> metric_{};
};

}  // namespace heap::HEAP_SIMD::detail
