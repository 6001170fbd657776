#pragma once

#include <heap/ansatz/fit.hpp>
#include <heap/pde/constraint.hpp>
#include <heap/pde/equation.hpp>
#include <heap/pde/sampling.hpp>

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

namespace heap::detail {

/// All of a problem that does not depend on its equation's type.
struct Setting {
  std::string name;
  int dim = 0;
  bool logarithmic = false;
  Metric<double> metric{};
  double drift = 0;   // in x, or in log x
  double period = 0;  // 0 on all of space
  double horizon = 0;
  Interval region;
  Function initial;
  std::vector<ConstraintData> constraints;  // those on the rate first
  std::vector<Coefficient> equation_coefficients;
  std::function<Packet<double>(const PointState<Packet<double>>&)> rhs;

  /// Where to sample at time `t`. A little spread remains at the horizon, so that a one-point region has a gradient.
  Sampler<double> sampler(double t) const {
    if (period > 0) return {dim, false, -period / 2, period, metric, 0, 0, 0};
    Sampler<double> spread = region_sampler();
    spread.duration = std::max(horizon - t, 0.0) + 0.05 * horizon;
    spread.aligned = 0.25;
    return spread;
  }

  /// Uniform in the region.
  Sampler<double> region_sampler() const {
    return {dim, logarithmic, region.lower, region.upper - region.lower, metric, drift, 0, 0};
  }

  PointSource initial_points() const {
    return [spread = sampler(0)](std::uint64_t key, Index count) { return sample(spread, key, count); };
  }

  /// A typical distance, in x, between sampled points along one axis.
  double length_scale() const {
    if (period > 0) return period / 4;
    const double unit = logarithmic ? std::sqrt(region.lower * region.upper) : 1;
    const double diffused = std::min(unit * metric_spread() * std::sqrt(horizon), logarithmic ? unit : HUGE_VAL);
    const double length = std::hypot((region.upper - region.lower) / std::sqrt(12.0), diffused);
    return length > 0 ? length : unit;
  }

  /// The interval that holds nearly all sampled coordinates.
  Interval extent() const {
    if (period > 0) return {-period / 2, period / 2};
    const double spread = 3.5 * metric_spread() * std::sqrt(horizon);
    const double below = std::min(2 * drift * horizon, 0.0) - spread;
    const double above = std::max(2 * drift * horizon, 0.0) + spread;
    if (logarithmic) return {region.lower * std::exp(below), region.upper * std::exp(above)};
    return {region.lower + below, region.upper + above};
  }

  /// The standard deviation of one coordinate's diffusion over unit time.
  double metric_spread() const {
    return std::sqrt(square(metric.own) + metric.common * (2 * metric.own + dim * metric.common));
  }

  /// Every number that a model must know of the problem, the initial condition aside.
  std::vector<Coefficient> coefficients() const {
    std::vector<Coefficient> all;
    for (const auto& [key, value] : equation_coefficients) all.push_back({"equation." + key, value});
    all.insert(all.end(), {{"horizon", horizon}, {"region.lower", region.lower}, {"region.upper", region.upper}});
    for (const ConstraintData& constraint : constraints) {
      const double sign = constraint.is_pointwise() ? constraint.form[0].weight : 1;
      if (constraint.name == "theta_floor") {
        all.insert(all.end(),
                   {{"theta_floor.rate", constraint.growth}, {"theta_floor.curvature", constraint.curvature}});
      } else if (!constraint.field) {
        all.push_back({constraint.name + ".limit", constraint.level * sign});
      }
    }
    return all;
  }

  std::vector<std::string> constraint_names() const {
    std::vector<std::string> names;
    for (const ConstraintData& constraint : constraints) names.push_back(constraint.signature());
    return names;
  }

  void validate() const {
    require_positive(horizon, "horizon");
    require(std::isfinite(region.lower) && std::isfinite(region.upper) && region.lower <= region.upper,
            "region must be finite and ordered, got [", region.lower, ", ", region.upper, "]");
    require(!logarithmic || region.lower > 0, "region must be positive for a lognormal diffusion, got ", region.lower);
    require(static_cast<bool>(initial), "the initial condition is an empty function");
    require_finite(drift, "drift");
    require(std::isfinite(period) && period >= 0, "period must be positive, got ", period);
    require(period == 0 || !logarithmic, "a periodic equation needs an isotropic diffusion");
  }

  void add(ConstraintData constraint) {
    const auto require_axis = [&](int axis) { require_between(axis, 0, dim - 1, constraint.name + ": axis"); };
    for (const FormTerm& term : constraint.form) std::for_each(term.axes.begin(), term.axes.end(), require_axis);
    for (const auto& [axis, interval] : constraint.subdomain) {
      require_axis(axis);
      require(!logarithmic || interval.upper > 0, constraint.name, ": the interval holds no positive price");
    }
    if (constraint.field_is_initial) constraint.field = initial;
    const auto on_rate = [](const ConstraintData& other) { return other.on_rate; };
    const auto place =
        constraint.on_rate ? std::partition_point(constraints.begin(), constraints.end(), on_rate) : constraints.end();
    constraints.insert(place, std::move(constraint));
  }
};

}  // namespace heap::detail
