#pragma once

#include <heap/design/probes.hpp>
#include <heap/solution/assessment_impl.hpp>
#include <heap/solution/violations.hpp>
#include <heap/tensor/reduce.hpp>

#include <algorithm>
#include <cmath>
#include <string>

namespace heap::detail {

/// Through the whole run, and at each time alone.
HEAP_DIRECTS inline void measure_residual(const Run& run, Report& report) {
  LocalRate rate(run, run.relaxation);
  const auto relative = [](double miss, double size) {
    return miss > 0 ? std::sqrt(miss / std::max(size, miss * 1e-12)) : 0;
  };
  double misses = 0;
  double sizes = 0;
  bool undefined = false;
  visit_fresh_points(run, [&](double t, const auto& theta, const auto& slope, const PointSet& points, std::uint64_t) {
    const Tensor<double> speeds = rate.speeds(theta, slope, points);
    const Tensor<double>& wanted = rate(t, theta, points, false);
    const double miss = sum(square((speeds - wanted) / run.ansatz.scale));
    const double size = sum(square(wanted / run.ansatz.scale));
    undefined |= !std::isfinite(miss + size);
    if (!std::isfinite(miss + size)) return;
    misses += miss;
    sizes += size;
    if (!report.residual_times.empty() && report.residual_times.back() == t) return;
    report.residual_times.push_back(t);
    report.residuals.push_back(relative(miss, size));
  });
  report.residual = undefined && report.residuals.empty() ? 1 : relative(misses, sizes);
  if (undefined)
    report.warnings.emplace_back("the equation is not finite at some points; the residual leaves those times out");
}

/// Initial conditions that the solver cannot take at their word.
HEAP_DIRECTS inline void check_initial_condition(const Run& run, std::vector<std::string>& warnings) {
  const Setting& setting = *run.setting;
  const bool is_fitted = !setting.initial.is_recorded() || !run.ansatz.traits().has_clock;
  // Between faces, a start from zero is usual.
  if (is_fitted && largest(setting.initial(sample(setting.sampler(0), 0xC4EC, 1024))) == 0 && setting.walls.empty())
    warnings.emplace_back("the initial condition is zero at every sampled point, and was taken to be zero");
  if (setting.period > 0 && !starts_periodic(setting)) {
    warnings.push_back(concat("the initial condition is not periodic: only its values within ", setting.period / 2,
                              " of the origin were used"));
  }
}

/// Only what the run gives reason to think would help.
inline std::string advice_on(const Run& run, const Report& report) {
  if (run.is_soft) return "; that includes what the slack lets the constraints miss";
  if (report.fit_error > report.error_estimate && !run.setting->initial.is_recorded())
    return "; the initial condition is a callback and fits poorly, so state it as a formula if you can";
  if (run.is_from_model) return "; train for longer, or solve without the model";
  if (!run.error_estimate) return "; the options allowed only one pass";
  return run.accuracy == Accuracy::draft ? "; the accuracy was only draft" : "";
}

HEAP_DIRECTS inline Report make_report(const Run& run) {
  if (run.trajectory.steps() == 0)
    return {.parameters = static_cast<int>(run.ansatz.parameters()), .ansatz = run.ansatz.describe()};
  Report report{.error_estimate = run.error_estimate ? *run.error_estimate : estimated_error(run, 0),
                .fit_error = run.fit_error,
                .residual = 0,
                .violations = {},
                .steps = static_cast<int>(run.trajectory.steps()),
                .parameters = static_cast<int>(run.ansatz.parameters()),
                .ansatz = run.ansatz.describe(),
                .warnings = run.warnings,
                .is_from_model = run.is_from_model};
  measure_residual(run, report);
  std::string unfollowed;
  for (const ConstraintData& constraint : run.setting->constraints) {
    const auto [shortfalls, worrying] = measure_constraint(run, constraint);
    const Violation& violation = report.violations.emplace_back(violation_of(constraint, shortfalls));
    if (violation.rms > worrying && constraint.on_faces()) {
      report.warnings.push_back(
          concat(field_warning, "values miss ", constraint.name, " by ", violation.rms, " in the root mean square"));
    } else if (violation.rms > worrying) {
      report.warnings.push_back(concat(constraint.name, " is violated by ", violation.rms,
                                       " in the root mean square; the constraints may contradict each other"));
    }
    if (!constraint.is_local() && !constraint.on_faces()) unfollowed = constraint.name;
    if (constraint.curvature() > 0) {
      report.warnings.push_back(
          concat(constraint.name, " with curvature is backward diffusion where it binds: judge ",
                 "the run by its violation, as there is no converged answer to estimate against"));
    }
  }
  check_initial_condition(run, report.warnings);
  if (report.error_estimate > 0.02 && !unfollowed.empty()) {
    report.warnings.push_back(concat("the estimated relative error is ", report.error_estimate,
                                     "; that, the residual and the ", "error bars include all that ", unfollowed,
                                     " does to the solution, so they cannot be trusted if it binds"));
  } else if (report.error_estimate > 0.02) {
    report.warnings.push_back(
        concat(field_warning, "estimated relative error is ", report.error_estimate, advice_on(run, report)));
  }
  return report;
}

}  // namespace heap::detail
