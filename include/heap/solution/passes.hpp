#pragma once

#include <heap/evolve/evolution.hpp>
#include <heap/evolve/planner.hpp>
#include <heap/solution/assessment.hpp>
#include <heap/solution/report.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>

namespace heap::detail {

/// Solves a problem again and again, with more of what the last pass was short of, while the estimated error is above
/// the tolerance and the budget lasts. The first pass always runs to its end.
///
/// The default budget is counted work, so that a seed gives the same answer on every run. The clock only cuts it short.
template <Real T, Backend B>
class Passes {
 public:
  /// A `work` above 0 replaces the accuracy's.
  HEAP_DIRECTS Passes(const Problem& problem, const SolveOptions& options, double work = 0)
      : options_(options),
        tolerance_(options.tolerance > 0 ? options.tolerance : level_of(options.accuracy).tolerance),
        seconds_(options.seconds > 0 ? options.seconds : level_of(options.accuracy).seconds),
        work_left_(options.seconds > 0 ? HUGE_VAL
                   : work > 0          ? work
                                       : level_of(options.accuracy).work),
        given_(problem),
        planner_(lasting(problem), options) {}

  HEAP_DIRECTS Run operator()() {
    auto [plan, best] = first_pass();
    if (given_.horizon() == 0) {
      best.setting = Access::data(given_);
      best.trajectory = {{0}, {best.trajectory.states[0]}, {best.trajectory.slopes[0]}};
    } else if (can_refine() && (elapsed() <= seconds_ || options_.tolerance > 0))
      refine(plan, best);
    best.is_soft = options_.slack > 0;
    best.accuracy = options_.accuracy;
    best.tolerance = options_.tolerance;
    best.allowed_seconds = options_.seconds;
    best.seconds = elapsed();
    best.work = work_done_;
    return std::move(best);
  }

 private:
  using Clock = std::chrono::steady_clock;
  struct OutOfTime {};
  struct Stalled {};

  /// A problem with no time to run gets an instant, for the sake of its first rate of change.
  static Problem lasting(const Problem& problem) {
    if (problem.horizon() > 0) return problem;
    Setting setting = setting_of(problem);
    setting.horizon = 1e-6;
    measure(setting);
    return Access::make<Problem>(std::make_shared<const Setting>(std::move(setting)));
  }

  HEAP_DIRECTS void refine(Plan& plan, Run& best) {
    assess(plan, best);
    for (int pass = 1; pass < tuning::most_passes && !plan.effort.has_rough_faces && error_of(best) > tolerance_;
         ++pass) {
      std::optional<Run> run = later_pass(plan, [&] {
        const Shortage shortage = shortage_of(best, plan.effort.points);
        std::optional<Plan> next = planner_.after(plan, shortage, error_of(best) / tolerance_);
        return next && afford(*next, plan) ? next : std::nullopt;
      });
      if (!run) break;
      const double gain = error_of(*run) / error_of(best);
      if (gain < 1.3) best = std::move(*run);  // the estimates are noisy, and more effort is seldom worse
      if (gain > tuning::least_gain) break;
    }
    if (error_of(best) > std::max(tuning::poor_formula, tolerance_) && elapsed() < seconds_) {
      std::optional<Run> run = later_pass(plan, [&] { return planner_.without_formula(plan); });
      if (run && error_of(*run) < error_of(best)) best = std::move(*run);
    }
    if (options_.tolerance > 0 && error_of(best) > tolerance_) {
      best.warnings.push_back(
          concat(field_warning, "estimated error of ", error_of(best), " is above the tolerance of ", tolerance_));
    }
  }

  static double error_of(const Run& run) { return run.error_estimate.value_or(1); }
  double elapsed() const { return std::chrono::duration<double>(Clock::now() - begun_).count(); }

  /// Not if the caller has fixed the effort, nor if the estimate would count what a constraint does as error.
  bool can_refine() const {
    return options_.method == Method::gram && options_.points == 0 && options_.time_steps == 0 && options_.slack == 0 &&
           options_.box == 0 && std::ranges::all_of(planner_.setting().constraints, &ConstraintData::is_followed);
  }

  HEAP_DIRECTS Run run(const Plan& plan, const SolveOptions& options) {
    pass_begun_ = elapsed();
    const auto problem = Access::make<Problem>(std::make_shared<const Setting>(plan.to_enforce(planner_.setting())));
    Run done = options.method == Method::apdhg
                   ? Evolution<double, B>(problem, plan.start, plan.effort, options).by_apdhg()
               : suits_float(plan.start.ansatz, planner_.setting())
                   ? Evolution<T, B>(problem, plan.start, plan.effort, options).by_gram()
                   : Evolution<double, B>(problem, plan.start, plan.effort, options).by_gram();
    done.setting = Access::data(planner_.problem());
    return done;
  }

  /// Starts again with more damping if the steps stay short. They lengthen about as √t, which tells the work ahead.
  HEAP_DIRECTS Run run_between_faces(Plan& plan) {
    SolveOptions watched = options_;
    const Setting& setting = planner_.setting();
    const bool may_jump = std::ranges::any_of(setting.constraints, &ConstraintData::is_dirichlet);
    const double patience =
        may_jump || starts_with_a_kink(setting) ? tuning::stalling_work : tuning::smooth_stalling_work;
    const double most_steps = patience * level_of(options_.accuracy).work / (3.3 * plan.work(setting));
    watched.progress = [&, steps = 0](double share) mutable {
      if (++steps > tuning::least_stalling_steps && steps > most_steps * std::sqrt(share)) throw Stalled();
      if (options_.progress) options_.progress(share);
    };
    try {
      return run(plan, watched);
    } catch (const Stalled&) {
      plan = planner_.with_rough_faces(std::move(plan));
      return run(plan, options_);
    }
  }

  std::pair<Plan, Run> first_pass() {
    for (;;) {
      Plan plan = planner_.first();
      try {
        Run done = planner_.setting().walls.empty() || plan.start.meets_faces || !can_refine()
                       ? run(plan, options_)
                       : run_between_faces(plan);
        return {std::move(plan), std::move(done)};
      } catch (const Divergence&) {
        if (!planner_.fall_back()) throw;
      }
    }
  }

  /// Replaces `plan` by what `choose` gives, and runs that. Nothing if there is none, or if it fails or runs out of
  /// time, as the pass before it still stands.
  std::optional<Run> later_pass(Plan& plan, const std::function<std::optional<Plan>()>& choose) {
    SolveOptions timed = options_;
    timed.progress = [&](double share) {
      if (elapsed() + assessing_seconds_ > seconds_) throw OutOfTime();
      if (options_.progress) options_.progress(share);
    };
    try {
      std::optional<Plan> next = choose();
      if (!next) return std::nullopt;
      plan = *std::move(next);
      Run done = run(plan, timed);
      assess(plan, done);
      return done;
    } catch (const RunError&) {
      return std::nullopt;
    } catch (const OutOfTime&) {
      return std::nullopt;
    }
  }

  /// Estimates the error, and books what the pass has cost.
  void assess(const Plan& plan, Run& done) {
    const double solved = elapsed();
    done.error_estimate = estimated_error(done, tolerance_ / 10);
    assessing_seconds_ = elapsed() - solved;
    velocities_ = 3.3 * static_cast<double>(done.trajectory.steps());
    const double work = velocities_ * plan.work(planner_.setting());
    work_left_ -= work;
    work_done_ += work;
    work_per_second_ = work / std::max(solved - pass_begun_, 1e-6);
  }

  /// Takes points from the next pass until the budget covers it. False if it would then be hardly more than the last.
  bool afford(Plan& next, const Plan& last) const {
    const double in_time = (seconds_ - elapsed() - assessing_seconds_) * work_per_second_;
    const double more_steps = 1.25 * std::cbrt(std::max(last.effort.step_tolerance / next.effort.step_tolerance, 1.0));
    const auto least = std::min(next.effort.points, static_cast<Index>(1.2 * static_cast<double>(last.effort.points)));
    for (; next.effort.points >= least; next.effort.points -= 2 * point_group) {
      if (velocities_ * more_steps * next.work(planner_.setting()) <= std::min(work_left_, in_time)) return true;
    }
    return false;
  }

  const SolveOptions& options_;
  Clock::time_point begun_ = Clock::now();
  double tolerance_;
  double seconds_;
  double work_left_;
  double work_done_ = 0;
  const Problem& given_;
  Planner<T, B> planner_;
  // Of the last pass:
  double pass_begun_ = 0;
  double assessing_seconds_ = 0;
  double velocities_ = 0;
  double work_per_second_ = 0;
};

}  // namespace heap::detail
