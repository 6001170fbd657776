#pragma once

#include <heap/evolve/integrals/multipliers.hpp>
#include <heap/pde/constraints/constraint.hpp>

#include <utility>
#include <vector>

/// Constraints on integrals of the solution.
namespace heap {

/// An integral of u over the problem's domain, made by `integral`.
class Integral {
 private:
  friend detail::Access;
  struct Data {
    Function weight;
    const detail::IntegralSupport* support;
  };
  Integral(Function weight, const detail::IntegralSupport* support) : data_{std::move(weight), support} {}
  Data data_;
};

namespace detail {

/// On more points than the solver's, and another lattice.
inline Misses measure_integral(const Run& run, const ConstraintData& constraint) {
  constexpr int times = 12;
  Quadrature rule(*run.setting, constraint, run.ansatz.traits().spurious_tails, 16384, split_key(run.seed, 6));
  const Evaluator<double, Cpu> evaluate(run.ansatz);
  Misses misses;
  for (int k = 1; k <= times; ++k) {
    const std::vector<double> theta = run.trajectory.at(run.setting->horizon * k / times);
    rule.follow([&](const PointSet& points) { return evaluate.values(theta, points); }, 3);
    const std::vector<double> values = evaluate.values(theta, rule.points());
    misses.shortfalls.push_back((rule.level() - rule.integrate(values)) * constraint.sign);
    misses.worrying += 0.01 * rule.size_of(values) / times;
  }
  return misses;
}

template <Backend B>
const IntegralSupport* integral_support() {
  static constexpr IntegralSupport support{make_keeper<double, B>, measure_integral};
  return &support;
}

#if defined(HEAP_PRECOMPILED)
extern template const IntegralSupport* integral_support<Cpu>();
#endif

inline Constraint integral_constraint(const char* name, const Integral& integral, Relation relation, double level,
                                      bool follows_initial = false) {
  ConstraintData data = Access::data(constraint(name, Subject::integral, identity(), relation, level));
  data.follows_initial = follows_initial;
  data.weight = Access::data(integral).weight;
  data.support = Access::data(integral).support;
  return constraint(std::move(data));
}

}  // namespace detail

/// ∫ u dx. A template only so that what it needs is compiled where it is used.
template <std::same_as<Cpu> Host = Cpu>
Integral integral() {
  return detail::Access::make<Integral>(Function{}, detail::integral_support<Host>());
}

/// ∫ weight(x) u dx
template <std::same_as<Cpu> Host = Cpu>
Integral integral(Function weight) {
  detail::require(static_cast<bool>(weight), "integral: weight is an empty function");
  return detail::Access::make<Integral>(std::move(weight), detail::integral_support<Host>());
}

/// Bounds on an integral, such as `equal_to(integral(), 1)` for a unit mass.
inline Constraint at_least(const Integral& integral, double level) {
  return detail::integral_constraint("integral_min", integral, detail::Relation::at_least, level);
}
inline Constraint at_most(const Integral& integral, double level) {
  return detail::integral_constraint("integral_max", integral, detail::Relation::at_most, level);
}
inline Constraint equal_to(const Integral& integral, double level) {
  return detail::integral_constraint("integral_equal", integral, detail::Relation::equal, level);
}

/// The integral keeps the value that it has for the initial condition.
inline Constraint conserved(const Integral& integral) {
  return detail::integral_constraint("conserved", integral, detail::Relation::equal, 0, true);
}

}  // namespace heap
