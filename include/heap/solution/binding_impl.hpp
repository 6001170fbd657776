#pragma once

#include <heap/solution/binding.hpp>
#include <heap/solution/violations.hpp>

#include <memory>
#include <vector>

namespace heap::detail {

class BindingTest {
 public:
  BindingTest(const Run& run, const ConstraintData& constraint)
      : run_(run),
        constraint_(constraint),
        everywhere_(without_subdomain(constraint)),
        free_(under({})),
        held_(under({everywhere_})),
        free_rate_(free_, run.relaxation),
        held_rate_(held_, run.relaxation),
        shortfalls_(run, everywhere_) {}

  /// 1 where it binds. A bound on u or ∂t u does so where it changes the rate that the equation asks for. That u lies
  /// on the bound is not enough: an option far out of the money equals its payoff of zero, and nobody exercises it. Any
  /// other constraint has no such test, and counts as binding where it has no slack.
  std::vector<double> operator()(double t, const PointSet& points) {
    const std::vector<double> theta = run_.trajectory.at(t);
    const double noise = 0.01 * run_.ansatz.scale;
    Tensor<double> binds(Shape{points.pitch()}, points.map([&](Point x) { return constraint_.covers(x) ? 1 : 0; }));
    if (constraint_.is_local()) {
      const auto push = abs(held_rate_(t, theta, points, false) - free_rate_(t, theta, points, false));
      binds *= push * run_.setting->horizon > noise;
    } else {
      const Tensor<double> shortfall = shortfalls_(t, theta, run_.trajectory.slope_at(t), points, 0);
      binds *= shortfall > -noise * shortfalls_.unit();
    }
    return binds.view().slice(0, 0, points.count).to_vector();
  }

 private:
  static ConstraintData without_subdomain(ConstraintData constraint) {
    constraint.subdomain.clear();
    return constraint;
  }

  Run under(std::vector<ConstraintData> constraints) const {
    auto setting = std::make_shared<Setting>(*run_.setting);
    setting->constraints = std::move(constraints);
    return {std::move(setting), run_.ansatz, {}};
  }

  const Run& run_;
  const ConstraintData& constraint_;
  ConstraintData everywhere_;
  Run free_;
  Run held_;
  LocalRate free_rate_;
  LocalRate held_rate_;
  Shortfalls shortfalls_;
};

HEAP_API Binding binding_of(const Run& run, const ConstraintData& constraint) {
  const auto test = std::make_shared<BindingTest>(run, constraint);
  return {
      [test](double t, const PointSet& points) { return (*test)(t, points); },
      [test](double t, const Sampler<double>& sampler) { return average((*test)(t, sample(sampler, 0xB17D, 512))); }};
}

}  // namespace heap::detail
