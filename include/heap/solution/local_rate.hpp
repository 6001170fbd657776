#pragma once

#include <heap/design/probes.hpp>
#include <heap/solution/field_jets.hpp>

#include <cmath>

namespace heap::HEAP_SIMD::detail {

/// The rate of change that an ansatz of unlimited capacity would take at each point: the equation's right-hand side,
/// moved into the interval that the constraints on u and ∂t u allow there. Constraints on derivatives, integrals and
/// faces are not local in this way and are left out.
class LocalRate {
 public:
  /// A bound on u is restored over `relaxation`, a share of the horizon.
  LocalRate(const Run& run, double relaxation) : LocalRate(run, relaxation, field_jets<Cpu>(run)) {}

  LocalRate(const Run& run, double relaxation, FieldJets jets)
      : run_(run), relaxation_(relaxation), setting_(*run.setting), evaluate_(std::move(jets)) {
    for (const ConstraintData& constraint : setting_.constraints) {
      if (constraint.curvature() != 0) order_ = Order::laplacian;
    }
  }

  /// u at the points.
  Tensor<double> values(std::span<const double> theta, const PointSet& points) {
    evaluate(theta, points, Order::value, values_, 0);
    return values_[value_row];
  }

  /// ∂t u when θ moves at `slope`.
  Tensor<double> speeds(std::span<const double> theta, std::span<const double> slope, const PointSet& points) const {
    return {Shape{points.pitch()}, Evaluator<double, Cpu>(run_.ansatz).rates(theta, slope, points)};
  }

  Tensor<double> laplacians(std::span<const double> theta, const PointSet& points) {
    evaluate(theta, points, Order::laplacian, jets_, 0);
    return jets_[laplacian_row];
  }

  /// The rate at the points. With `linearise`, also its derivatives below. With θ's `slope`, the jets hold ∂t u.
  const Tensor<double>& operator()(double t, std::span<const double> theta, const PointSet& points, bool linearise,
                                   std::span<const double> slope = {}) {
    evaluate(theta, points, order_, jets_, t, slope);
    if (rate_.size() != points.pitch()) {
      rate_ = by_value = by_diffusion = Tensor<double>(Shape{points.pitch()});
      by_gradient = Tensor<double>(points.coordinates.shape());
    }
    return from_jets(t, points, linearise);
  }

  /// The same with the last values and derivatives of u, for points that have moved a little since.
  const Tensor<double>& from_jets(double t, const PointSet& points, bool linearise) {
    constexpr Index lanes = Packet<double>::size;
    const Bytecode& code = linearise ? setting_.rhs_code->linearised() : setting_.rhs_code->value();
    parallel_for(points.pitch() / lanes, points.pitch() * std::ssize(code.words),
                 [&](Index packet) { apply_equation(code, t, points, packet * lanes, linearise); });
    for (const ConstraintData& constraint : setting_.constraints) {
      if (constraint.is_local()) apply(constraint, t, points, linearise);
    }
    return rate_;
  }

  /// What is not linear in the answer of the rate to `errors` in the last jets.
  HEAP_DIRECTS Vector remainder(double t, const PointSet& points, const Tensor<double>& errors) {
    const Index pitch = points.pitch();
    const Vector before = from_jets(t, points, true).to_vector();
    const Tensor<double> jets = jets_;
    add_scaled(jets_.data(), 1.0, errors.data(), jets_.size());
    Vector rest = difference(from_jets(t, points, false).to_vector(), before);
    jets_ = jets;
    const auto take_off = [&](const double* slopes, Index row) {
      for (Index p = 0; p < pitch; ++p) rest[p] -= slopes[p] * errors.data()[row * pitch + p];
    };
    take_off(by_value.data(), value_row);
    take_off(by_diffusion.data(), diffusion_row);
    for (int i = 0; i < setting_.dim; ++i) take_off(by_gradient.data() + i * pitch, gradient_row + i);
    return rest;
  }

  /// Turns the last rate, and if `linearised` its derivatives, into those of log u.
  const Tensor<double>& of_logarithm(const PointSet& points, bool linearised) {
    using V = Packet<double>;
    const int dim = setting_.dim;
    for (Index point = 0; point < points.pitch(); point += V::size) {
      const ConstRows<V> jet{jets_.data() + point, points.pitch()};
      const V rate = V::load(rate_.data() + point) / jet[value_row];
      rate.store(rate_.data() + point);
      if (!linearised) continue;
      const Rows<V> drift{by_gradient.data() + point, points.pitch()};
      const ConstRows<V> local{local_.size() > 0 ? local_.data() + point : nullptr, points.pitch()};
      const V diffusivity = V::load(by_diffusion.data() + point) / jet[value_row];
      V growth = V::load(by_value.data() + point) + diffusivity * jet[diffusion_row] - rate;
      for (int i = 0; i < dim; ++i) growth += drift[i] * jet[gradient_row + i] / jet[value_row];
      growth.store(by_value.data() + point);
      // The paths are drawn up the slope of u, by σσᵀ∇ log u.
      for (int k = 0; k < setting_.metric.column_count(dim); ++k) {
        const auto entry = [&](int i) {
          return setting_.metric.entry(i, k, dim, local) * (setting_.logarithmic ? points.packet(point)[i] : V(1));
        };
        V along = 0;
        for (int i = 0; i < dim; ++i) along += entry(i) * jet[gradient_row + i];
        for (int i = 0; i < dim; ++i) drift.add(i, entry(i) * along * diffusivity);
      }
    }
    return rate_;
  }

  /// The weight of each point's row of J, at the last rate.
  View<const double> weights() const { return jets_[weight_row]; }

  /// At the last rate: the `Evaluator`'s rows, and the metric's.
  const Tensor<double>& jets() const { return jets_; }
  const Tensor<double>& local() const { return local_; }

  Tensor<double> by_value;      // ∂rate/∂u
  Tensor<double> by_diffusion;  // ∂rate/∂(second-order term)
  Tensor<double> by_gradient;   // ∂rate/∂(∂u/∂x_i), a row for each i

 private:
  void evaluate(std::span<const double> theta, const PointSet& points, Order order, Tensor<double>& jets, double t,
                std::span<const double> slope = {}) {
    const Shape local_shape{setting_.metric.local_rows(setting_.dim), points.pitch()};
    if (order >= Order::diffusion && local_shape.size() > 0) {
      if (local_.shape() != local_shape) local_ = Tensor<double>(local_shape);
      for (Index point = 0; point < points.pitch(); point += Packet<double>::size) {
        setting_.dynamics->local_sigma({setting_.dim, t, {points.coordinates.data() + point, points.pitch()}},
                                       {local_.data() + point, points.pitch()});
      }
    }
    evaluate_(theta, points, order, {std::span<const double>(local_.data(), local_.size()), slope}, jets);
  }

  void apply_equation(const Bytecode& code, double t, const PointSet& points, Index point, bool linearise) {
    using V = Packet<double>;
    const ConstRows<V> jet{jets_.data() + point, points.pitch()};
    const Interpreter<V> rhs = host_interpreter<V>(code);
    run_rhs(rhs, {setting_.dim, t, jet[value_row], jet[diffusion_row], points.packet(point), jet.from(gradient_row)})
        .store(rate_.data() + point);
    if (!linearise) return;
    rhs.output(rhs_by_u).store(by_value.data() + point);
    rhs.output(rhs_by_diffusion).store(by_diffusion.data() + point);
    for (int i = 0; i < setting_.dim; ++i)
      rhs.output(rhs_by_gradient + i).store(by_gradient.data() + i * points.pitch() + point);
  }

  HEAP_DIRECTS void apply(const ConstraintData& constraint, double t, const PointSet& points, bool linearise) {
    const double weight = constraint.factor();
    const double restoring = 1 / (relaxation_ * setting_.horizon);
    const double gain = constraint.on_rate() ? constraint.growth() : -restoring;
    Tensor<double> level(rate_.shape());
    const double lead = constraint.on_rate() ? 0 : 1 / restoring;
    if (constraint.field) level.view().upload(constraint.field_ahead(points, t, lead, setting_.horizon));
    const Tensor<double> limit =
        (level + constraint.sign * constraint.level) * ((constraint.on_rate() ? 1 : restoring) / weight) +
        jets_[value_row] * gain - jets_[laplacian_row] * constraint.curvature();
    Tensor<double> binds = (limit - rate_) * weight > (constraint.is_equality ? -HUGE_VAL : 0);
    for (const auto& [axis, interval] : constraint.subdomain) {
      binds *= (points.coordinates[axis] >= interval.lower) * (points.coordinates[axis] <= interval.upper);
    }
    rate_ = select(binds, limit, rate_);
    if (!linearise) return;
    by_value = select(binds, gain, by_value);
    by_diffusion *= 1 - binds;
    by_gradient *= 1 - binds;
  }

  const Run& run_;
  double relaxation_;
  const Setting& setting_;
  FieldJets evaluate_;
  Order order_ = Order::diffusion;
  Tensor<double> local_;
  Tensor<double> values_;
  Tensor<double> jets_;
  Tensor<double> rate_;
};

}  // namespace heap::HEAP_SIMD::detail
