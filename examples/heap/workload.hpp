#pragma once

#include <heap/design/effort.hpp>
#include <heap/learn/operator/model.hpp>
#include <heap/pde/problem.hpp>
#include <heap/solution/answers.hpp>
#include <heap/solution/solved_run.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

/// Whether work is large enough for a card. It is all counted from sizes that are known beforehand, and no number here
/// was measured on a card.
namespace heap::program {

struct Workload {
  double multiply_adds = 0;
  double card_seconds = 0;

  /// `width` is the number of threads that a launch can keep busy.
  static Workload of(double multiply_adds, double launches, double width) {
    constexpr double launch_seconds = 1e-5;
    constexpr double thread_rate = 2e8;  // a thread waits for a load before most multiply-adds
    constexpr double card_rate = 2e12;
    return {multiply_adds, launches * launch_seconds + multiply_adds / std::min(width * thread_rate, card_rate)};
  }

  Workload operator+(const Workload& other) const {
    return {multiply_adds + other.multiply_adds, card_seconds + other.card_seconds};
  }

  bool suits_card(Index cpu_threads) const {
    constexpr double start_seconds = 0.5;  // for the context and the libraries
    constexpr double core_rate = 1e10;
    const double cores = std::min<double>(cpu_threads, 8);  // few solves keep more busy
    return start_seconds + card_seconds < multiply_adds / (cores * core_rate);
  }
};

/// For each point and parameter, as in `Plan::work`.
inline double derivative_work(int dim) { return 3 + dim / 2.0; }

/// One pass, with a network that reads every coordinate. The ansatz is not chosen yet, and may be smaller.
inline Workload solve_workload(const Problem& problem, const SolveOptions& options) {
  if (options.on_demand && detail::is_european(detail::setting_of(problem))) return {};  // it seldom needs its field
  const detail::tuning::Level& level = detail::level_of(options.accuracy);
  const bool by_formula = options.ansatz.use_formula;
  const double points = options.points > 0 ? options.points : by_formula ? level.formula_points : level.points;
  std::vector<int> widths = options.ansatz.widths;
  if (widths.empty()) widths = by_formula ? std::vector{detail::tuning::first_width} : std::vector{40, 40};
  widths.push_back(1);
  double parameters = 0;
  double factor_rows = 0;
  for (double inputs = problem.dim(); const int width : widths) {
    parameters += (inputs + 1) * width;
    factor_rows += inputs + 1 + width;
    inputs = width;
  }
  const double velocities = 4.0 * (options.time_steps > 0 ? options.time_steps : 50);
  const double solves = detail::setting_of(problem).constraints.empty() ? 1 : detail::GramSettings{}.iterations;
  const double size = std::min(points, parameters);
  const double gram = points * size * (points <= parameters ? factor_rows : size) / 2 + size * size * size / 4;
  const double factor_launches = 10 + size / 16;  // the panels of a Cholesky factor follow one another
  return Workload::of(velocities * points * parameters * derivative_work(problem.dim()), velocities * 4, points) +
         Workload::of(velocities * gram, velocities * factor_launches, size * size) +
         Workload::of(velocities * solves * 6 * size * points, velocities * solves * 12, points);
}

/// The members move in lock step, so they share their launches.
inline Workload model_workload(const Model& model, Index members, int time_steps = 0) {
  const OperatorOptions& form = model.options;
  const double velocities = 4.0 * (time_steps > 0 ? time_steps : form.time_steps);
  const double points = std::max(static_cast<double>(members) * form.points, 1.0);
  const double each = static_cast<double>(model.learned.ansatz.parameters()) *
                      (derivative_work(model.dim) + 2.0 * form.iterations * form.columns);
  return Workload::of(velocities * points * each, velocities * (20 + 4 * form.iterations), points);
}

/// As Sobol points, which double until they reach the tolerance. Paths cost more, but the host moves them.
inline Workload answers_workload(int dim, Index points, const AnswerOptions& options) {
  const double tolerance = options.tolerance > 0 ? options.tolerance : detail::tuning::standard.tolerance;
  const double growth = std::max(detail::tuning::standard.tolerance / tolerance, 1.0);
  const double samples = 8192 * growth;
  const double refined = points <= options.most_points ? static_cast<double>(points) : 0;
  return Workload::of(refined * samples * 100 * dim, refined * 10 * (1 + std::log2(growth)), samples);
}

}  // namespace heap::program
