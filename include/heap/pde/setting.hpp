#pragma once

#include <heap/ansatz/fit/fit.hpp>
#include <heap/pde/constraints/constraint.hpp>
#include <heap/pde/constraints/faces.hpp>
#include <heap/pde/equation/equation.hpp>
#include <heap/pde/sampling/scales.hpp>

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace heap::detail {

/// All of a problem that does not depend on its equation's type.
struct Setting : Space {
  std::string name;
  Function initial;
  std::vector<ConstraintData> constraints;  // those on the rate first
  std::vector<Coefficient> equation_coefficients;
  std::function<Packet<double>(const PointState<Packet<double>>&)> rhs;

  template <Real T = double>
  PointSource initial_points() const {
    return [spread = sampler(0)](PointSet& points, std::uint64_t key) { sample_rounded<T>(points, spread, key); };
  }

  /// Every number that a model must know of the problem, the initial condition aside.
  std::vector<Coefficient> coefficients() const {
    std::vector<Coefficient> all;
    for (const auto& [key, value] : equation_coefficients) all.push_back({"equation." + key, value});
    all.push_back({"horizon", horizon});
    for (int i = 0; i < std::ssize(region.intervals()); ++i) {
      const std::string key = region.intervals().size() == 1 ? "region" : concat("region[", i, "]");
      all.insert(all.end(), {{key + ".lower", region[i].lower}, {key + ".upper", region[i].upper}});
    }
    for (const ConstraintData& constraint : constraints) {
      if (constraint.name == "theta_floor") {
        all.insert(all.end(),
                   {{"theta_floor.rate", constraint.growth}, {"theta_floor.curvature", constraint.curvature}});
      } else if (!constraint.field && !constraint.follows_initial) {
        all.push_back({constraint.name + ".limit", constraint.level * constraint.sign});
      }
    }
    return all;
  }

  /// The first integral constraint, or null.
  const ConstraintData* integral() const {
    const auto found = std::ranges::find_if(constraints, &ConstraintData::is_integral);
    return found != constraints.end() ? &*found : nullptr;
  }

  std::vector<std::string> constraint_names() const {
    std::vector<std::string> names;
    for (const ConstraintData& constraint : constraints) names.push_back(constraint.signature());
    return names;
  }

  /// Checks what has been filled in, and derives the rest.
  void complete(Dynamics::Parts parts) {
    logarithmic = parts.diffusion.logarithmic;
    dynamics = std::make_shared<const Dynamics>(dim, std::move(parts));
    metric = dynamics->metric();
    validate();
    require(static_cast<bool>(initial), "the initial condition is an empty function");
    measure(*this);
  }

  void add(ConstraintData constraint) {
    const auto require_axis = [&](int axis) { require_between(axis, 0, dim - 1, constraint.name + ": axis"); };
    for (const FormTerm& term : constraint.form) std::for_each(term.axes.begin(), term.axes.end(), require_axis);
    for (const auto& [axis, interval] : constraint.subdomain) {
      require_axis(axis);
      require(!logarithmic || interval.upper > 0, constraint.name, ": the interval holds no positive price");
    }
    if (constraint.field && !constraint.subdomain.empty()) {
      // A level need not be defined outside its subdomain, where it is read only to be ignored.
      constraint.field = [stated = constraint](Point x, double t) {
        if (stated.covers(x)) return stated.field(x, t);
        std::vector<double> inside(x.begin(), x.end());
        for (const auto& [axis, range] : stated.subdomain) inside[axis] = std::clamp(x[axis], range.lower, range.upper);
        return stated.field(inside, t);
      };
    }
    if (constraint.follows_initial && !constraint.is_integral()) {
      constraint.field = [g = initial](Point x, double /*t*/) { return g(x); };
    }
    stays_wide |= constraint.is_integral();
    if (constraint.on_faces() && period > 0) {
      constraint.replaces_period = true;
      period = 0;
      measure(*this);
    }
    const auto on_rate = [](const ConstraintData& other) { return other.on_rate(); };
    const auto place = constraint.on_rate() ? std::partition_point(constraints.begin(), constraints.end(), on_rate)
                                            : constraints.end();
    constraints.insert(place, std::move(constraint));
    walls = assign_faces(constraints, region, dim);
  }
};

}  // namespace heap::detail
