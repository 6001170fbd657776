#pragma once

#include <heap/evolve/run.hpp>

#include <cmath>

namespace heap::detail {

/// The rate of change that an ansatz of unlimited capacity would take at each point: the equation's right-hand side,
/// moved into the interval that the constraints on u and ∂t u allow there. Constraints on derivatives, integrals and
/// faces are not local in this way and are left out.
class LocalRate {
 public:
  /// A bound on u is restored over `relaxation`, a share of the horizon.
  LocalRate(const Run& run, double relaxation)
      : run_(run), relaxation_(relaxation), setting_(*run.setting), evaluate_(run.ansatz, setting_.metric) {
    for (const ConstraintData& constraint : setting_.constraints) {
      if (constraint.curvature != 0) order_ = Order::laplacian;
    }
  }

  /// u at the points.
  Tensor<double> values(std::span<const double> theta, const PointSet& points) {
    evaluate(theta, points, Order::value, values_, 0);
    return values_[value_row];
  }

  /// ∂t u when θ moves at `slope`, by a central difference.
  Tensor<double> speeds(std::span<const double> theta, std::span<const double> slope, const PointSet& points) {
    const double length = std::sqrt(dot_product(slope.data(), slope.data(), std::ssize(slope)));
    const double step = 1e-5 / std::max(length, 1 / setting_.horizon);
    std::vector<double> moved(theta.begin(), theta.end());
    add_scaled(moved.data(), step, slope.data(), std::ssize(moved));
    const Tensor<double> ahead = values(moved, points);
    add_scaled(moved.data(), -2 * step, slope.data(), std::ssize(moved));
    const Tensor<double> behind = values(moved, points);
    return (ahead - behind) / (2 * step);
  }

  Tensor<double> laplacians(std::span<const double> theta, const PointSet& points) {
    evaluate(theta, points, Order::laplacian, jets_, 0);
    return jets_[laplacian_row];
  }

  /// The rate at the points. With `linearise`, also its derivatives below.
  const Tensor<double>& operator()(double t, std::span<const double> theta, const PointSet& points, bool linearise) {
    evaluate(theta, points, order_, jets_, t);
    if (rate_.size() != points.pitch()) {
      rate_ = by_value = by_diffusion = Tensor<double>(Shape{points.pitch()});
      by_gradient = Tensor<double>(points.coordinates.shape());
    }
    for (Index point = 0; point < points.pitch(); point += Packet<double>::size) {
      apply_equation(t, points, point, linearise);
    }
    for (const ConstraintData& constraint : setting_.constraints) {
      if (constraint.is_local()) apply(constraint, t, points, linearise);
    }
    return rate_;
  }

  Tensor<double> by_value;      // ∂rate/∂u
  Tensor<double> by_diffusion;  // ∂rate/∂(second-order term)
  Tensor<double> by_gradient;   // ∂rate/∂(∂u/∂x_i), a row for each i

 private:
  void evaluate(std::span<const double> theta, const PointSet& points, Order order, Tensor<double>& jets, double t) {
    const Shape local_shape{setting_.metric.local_rows(setting_.dim), points.pitch()};
    if (order >= Order::diffusion && local_shape.size() > 0) {
      if (local_.shape() != local_shape) local_ = Tensor<double>(local_shape);
      for (Index point = 0; point < points.pitch(); point += Packet<double>::size) {
        setting_.dynamics->local_sigma({setting_.dim, t, {points.coordinates.data() + point, points.pitch()}},
                                       {local_.data() + point, points.pitch()});
      }
    }
    evaluate_(View<const double>(theta.data(), {std::ssize(theta)}), points.coordinates, points.count, order, jets,
              nullptr, local_.data());
  }

  void apply_equation(double t, const PointSet& points, Index point, bool linearise) {
    using V = Packet<double>;
    const Rows<V> jet{jets_.data() + point, points.pitch()};
    const Rows<V> gradient = jet.from(gradient_row);
    PointState<V> at{
        setting_.dim,       t, jet[value_row], jet[diffusion_row], {points.coordinates.data() + point, points.pitch()},
        read_only(gradient)};
    const V rate = setting_.rhs(at);
    rate.store(rate_.data() + point);
    if (!linearise) return;
    const auto nudge = [](const V& value, const V& floor) { return (abs(value) + floor) * 1e-6; };
    const V size = abs(at.u) + run_.ansatz.scale;
    for (auto [argument, floor, out] :
         {std::tuple{&at.u, size, &by_value}, std::tuple{&at.diffusion, size / setting_.horizon, &by_diffusion}}) {
      const V held = *argument;
      *argument += nudge(held, floor);
      ((setting_.rhs(at) - rate) / nudge(held, floor)).store(out->data() + point);
      *argument = held;
    }
    for (int i = 0; i < setting_.dim; ++i) {
      const V typical_slope = size / setting_.length_scale(i);
      const V held = gradient[i];
      gradient.add(i, nudge(held, typical_slope));
      ((setting_.rhs(at) - rate) / nudge(held, typical_slope)).store(by_gradient.data() + i * points.pitch() + point);
      gradient.set(i, held);
    }
  }

  void apply(const ConstraintData& constraint, double t, const PointSet& points, bool linearise) {
    const double weight = constraint.form[0].weight;
    const double restoring = 1 / (relaxation_ * setting_.horizon);
    const double gain = constraint.on_rate() ? constraint.growth : -restoring;
    Tensor<double> level(rate_.shape());
    const double lead = constraint.on_rate() ? 0 : 1 / restoring;
    const auto field = [&](Point x) { return constraint.field_ahead(x, t, lead, setting_.horizon); };
    if (constraint.field) level.view().upload(points.map(field));
    const Tensor<double> limit = (level + constraint.level) * ((constraint.on_rate() ? 1 : restoring) / weight) +
                                 jets_[value_row] * gain - jets_[laplacian_row] * constraint.curvature;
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
  Evaluator<double, Cpu> evaluate_;
  Order order_ = Order::diffusion;
  Tensor<double> local_;
  Tensor<double> values_;
  Tensor<double> jets_;
  Tensor<double> rate_;
};

}  // namespace heap::detail
