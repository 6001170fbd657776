#pragma once

#include <heap/evolve/integrals/quadrature.hpp>
#include <heap/pde/constraints/stencils.hpp>
#include <heap/solution/local_rate.hpp>
#include <heap/solution/report.hpp>

#include <algorithm>
#include <cmath>
#include <span>

namespace heap::detail {

/// Calls visit(t, θ, θ', points, key) at evenly spaced times, with fresh points.
template <class Visit>
void visit_fresh_points(const Run& run, const Visit& visit) {
  constexpr int times = 12;
  const Trajectory& path = run.trajectory;
  Random random{split_key(run.seed, 5)};
  for (int k = 0; k < times; ++k) {
    const Index step = path.step_at(path.times.back() * (k + 0.5) / times);
    const std::uint64_t key = random.next_key();
    const double t = path.times[step];
    visit(t, path.states[step], path.slopes[step], sample(run.setting->sampler(t), key, 512), key);
  }
}

/// Measures one constraint on a run, which need not have obeyed it. It cannot be an integral.
class Shortfalls {
 public:
  Shortfalls(const Run& run, const ConstraintData& constraint)
      : setting_(*run.setting),
        constraint_(constraint),
        stencils_({constraint}, setting_),
        rate_(run, run.relaxation) {}

  /// The bound less what it bounds, at `points` moved into the subdomain or onto the faces by `key`.
  HEAP_DIRECTS Tensor<double> operator()(double t, std::span<const double> theta, std::span<const double> slope,
                                         const PointSet& points, std::uint64_t key) {
    const auto moved = [&](const std::vector<PointEdit>& edits) {
      PointSet copy = points;
      Stencils::move(copy, edits, setting_.sampler(t), key);
      return copy;
    };
    Tensor<double> shortfall(Shape{points.pitch()}, constraint_.bound_at(moved(stencils_.anchors[0]), t));
    for (std::size_t s = 0; s < stencils_.slabs.size(); ++s) {
      if (stencils_.coefficients[s] == 0) continue;
      const PointSet slab = moved(stencils_.slabs[s]);
      Tensor<double> margin = rate_.values(theta, slab);
      if (constraint_.on_rate()) {
        const Tensor<double> speeds = rate_.speeds(theta, slope, slab);
        const Tensor<double> laplacians = constraint_.curvature() != 0 ? rate_.laplacians(theta, slab) : speeds;
        margin = speeds - margin * constraint_.growth() + laplacians * constraint_.curvature();
      }
      shortfall -= margin * (stencils_.coefficients[s] / stencils_.units[0]);
    }
    return shortfall;
  }

  /// What the constraint's own units are for a change of u by one.
  double unit() const { return 1 / (stencils_.units[0] * (constraint_.on_rate() ? setting_.horizon : 1)); }

 private:
  const Setting& setting_;
  const ConstraintData& constraint_;
  Stencils stencils_;
  LocalRate rate_;
};

/// By how much a constraint falls short at many places, and the size from which on that should worry.
struct Misses {
  std::vector<double> shortfalls;
  double worrying = 0;
};

/// On more points than the solver's, and another lattice.
HEAP_DIRECTS inline Misses measure_integral(const Run& run, const ConstraintData& constraint) {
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

HEAP_DIRECTS inline Misses measure_constraint(const Run& run, const ConstraintData& constraint) {
  if (constraint.is_integral()) return measure_integral(run, constraint);
  Shortfalls shortfalls(run, constraint);
  Misses misses{{}, 0.05 * run.ansatz.scale * shortfalls.unit()};
  visit_fresh_points(run, [&](double t, const auto& theta, const auto& slope, const PointSet& points, auto key) {
    const std::vector<double> more = shortfalls(t, theta, slope, points, key).to_vector();
    misses.shortfalls.insert(misses.shortfalls.end(), more.begin(), more.end());
  });
  return misses;
}

inline Violation violation_of(const ConstraintData& constraint, const std::vector<double>& shortfalls) {
  Violation violation{constraint.name};
  for (const double shortfall : shortfalls) {
    const double miss = constraint.is_equality ? std::abs(shortfall) : std::max(shortfall, 0.0);
    violation.rms += square(miss);
    violation.largest = std::max(violation.largest, miss);
  }
  violation.rms = std::sqrt(violation.rms / static_cast<double>(shortfalls.size()));
  return violation;
}

/// `constraint` need not be one that the run obeyed.
inline Violation measure_violation(const Run& run, const ConstraintData& constraint) {
  return violation_of(constraint, measure_constraint(run, constraint).shortfalls);
}

}  // namespace heap::detail
