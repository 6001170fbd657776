#pragma once

#include <heap/evolve/error_estimate.hpp>
#include <heap/evolve/report.hpp>
#include <heap/evolve/stencils.hpp>

#include <algorithm>
#include <cmath>
#include <string>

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

/// Through the whole run, and at each time alone.
inline void measure_residual(const Run& run, Report& report) {
  const auto relative = [](double miss, double size) {
    return miss > 0 ? std::sqrt(miss / std::max(size, miss * 1e-12)) : 0;
  };
  LocalRate rate(run, run.relaxation);
  double miss = 0;
  double size = 0;
  visit_fresh_points(run, [&](double t, const auto& theta, const auto& slope, const PointSet& points, std::uint64_t) {
    const Tensor<double> speeds = rate.speeds(theta, slope, points);
    const Tensor<double>& wanted = rate(t, theta, points, false);
    const double own_miss = sum(square((speeds - wanted) / run.ansatz.scale));
    const double own_size = sum(square(wanted / run.ansatz.scale));
    miss += own_miss;
    size += own_size;
    if (!std::isfinite(own_miss) || (!report.residual_times.empty() && report.residual_times.back() == t)) return;
    report.residual_times.push_back(t);
    report.residuals.push_back(relative(own_miss, own_size));
  });
  report.residual = relative(miss, size);
}

/// `constraint` need not be one that the run obeyed.
inline Violation measure_violation(const Run& run, const ConstraintData& constraint) {
  const Stencils stencils({constraint}, *run.setting);
  LocalRate rate(run, run.relaxation);
  Violation violation{constraint.name};
  double count = 0;
  visit_fresh_points(run, [&](double t, const auto& theta, const auto& slope, const PointSet& points, auto key) {
    const auto moved = [&](const std::vector<PointEdit>& edits) {
      PointSet copy = points;
      Stencils::move(copy, edits, run.setting->sampler(t), key);
      return copy;
    };
    Tensor<double> shortfall(Shape{points.pitch()});
    if (constraint.field) shortfall.view().upload(moved(stencils.anchors[0]).map(constraint.field));
    shortfall += constraint.level;
    for (std::size_t s = 0; s < stencils.slabs.size(); ++s) {
      const PointSet slab = moved(stencils.slabs[s]);
      Tensor<double> margin = rate.values(theta, slab);
      if (constraint.on_rate) {
        const Tensor<double> speeds = rate.speeds(theta, slope, slab);
        const Tensor<double> laplacians = constraint.curvature != 0 ? rate.laplacians(theta, slab) : speeds;
        margin = speeds - margin * constraint.growth + laplacians * constraint.curvature;
      }
      shortfall -= margin * (stencils.coefficients[s] / stencils.units[0]);
    }
    violation.rms += sum(square(relu(shortfall)));
    violation.largest = std::max(violation.largest, maximum(shortfall));
    count += static_cast<double>(points.count);
  });
  violation.rms = std::sqrt(violation.rms / count);
  return violation;
}

inline std::string describe(const Ansatz& ansatz) {
  if (ansatz.kind == AnsatzKind::separable) {
    return concat("separable, rank ", ansatz.rank, ", ", ansatz.modes, " harmonics on ", ansatz.axes.size(), " axes");
  }
  constexpr std::array maps{"scaled", "projected", "periodic", "pooled", "", "", "guided", "radial"};
  std::string text =
      concat("tanh network on ", maps.at(static_cast<int>(ansatz.kind)), " features, ", ansatz.features());
  for (const int width : ansatz.widths) text += concat("-", width);
  return text + "-1";
}

/// Initial conditions that the solver cannot take at their word.
inline void check_initial_condition(const Setting& setting, std::vector<std::string>& warnings) {
  PointSet points = sample(setting.sampler(0), 0xC4EC, 1024);
  const Tensor<double> values({points.count}, points.map(setting.initial));
  const double size = maximum(abs(values));
  if (size == 0)
    warnings.emplace_back("the initial condition is zero at every sampled point, and was taken to be zero");
  if (setting.period == 0) return;
  points.coordinates += setting.period;
  const Tensor<double> moved({points.count}, points.map(setting.initial));
  if (!(maximum(abs(moved - values)) <= 1e-6 * size)) {
    warnings.push_back(concat("the initial condition is not periodic: only its values within ", setting.period / 2,
                              " of the origin were used"));
  }
}

inline Report make_report(const Run& run) {
  Report report{.error_estimate = ErrorEstimate(run)(),
                .fit_error = run.fit_error,
                .residual = 0,
                .violations = {},
                .steps = static_cast<int>(run.trajectory.steps()),
                .parameters = static_cast<int>(run.ansatz.parameters()),
                .ansatz = describe(run.ansatz),
                .warnings = run.warnings};
  measure_residual(run, report);
  for (const ConstraintData& constraint : run.setting->constraints) {
    const Violation& violation = report.violations.emplace_back(measure_violation(run, constraint));
    const double typical = run.ansatz.scale / Stencils({constraint}, *run.setting).units[0] /
                           (constraint.on_rate ? run.setting->horizon : 1);
    if (violation.rms > 0.05 * typical) {
      report.warnings.push_back(concat(constraint.name, " is violated by ", violation.rms,
                                       " in the root mean square; the constraints may contradict each other"));
    }
    if (constraint.curvature > 0) {
      report.warnings.push_back(
          concat(constraint.name, " with curvature is backward diffusion where it binds: judge ",
                 "the run by its violation, as there is no converged answer to estimate against"));
    }
  }
  check_initial_condition(*run.setting, report.warnings);
  if (report.fit_error > 0.05) {
    report.warnings.push_back(concat("the ansatz fits the initial condition only to ", report.fit_error));
  }
  if (report.error_estimate > 0.02) {
    report.warnings.push_back(concat("the estimated relative error is ", report.error_estimate,
                                     "; try a higher accuracy or a wider network"));
  }
  return report;
}

}  // namespace heap::detail
