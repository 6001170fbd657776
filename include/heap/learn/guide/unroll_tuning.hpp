#pragma once

#include <heap/learn/guide/guided_rollout.hpp>
#include <heap/learn/guide/lessons.hpp>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <span>
#include <vector>

/// Chooses the settings of a guided model's unroll, by its errors on lessons that were held out.
namespace heap::detail {

/// The relative L2 error of a path over some of a lesson's views.
inline double error_over(const Lesson& lesson, int first, int end, const Trajectory& path,
                         const Evaluator<double, Cpu>& evaluate) {
  double miss = 0;
  double size = 1e-300;
  for (int view = first; view < end; ++view) {
    const Vector found = evaluate.values(lesson.state_in(path, view), lesson.places(view));
    const float* wanted = lesson.values_of(view).data();
    for (int p = 0; p < Lesson::points; ++p) miss += square(found[p] - wanted[p]), size += square<double>(wanted[p]);
  }
  return std::isfinite(miss) ? std::sqrt(miss / size) : HUGE_VAL;
}

/// Sets the model's loss, which it returns, and its guide's error: the mean square and the largest of the members'
/// relative L2 errors, over their regions at their horizons. Earlier periods may be a few times as far off.
HEAP_DIRECTS inline double judge(Model& model, std::span<const Lesson> lessons) {
  std::vector<Problem> members;
  std::vector<GuidedStart> starts;
  for (const Lesson& lesson : lessons) members.push_back(lesson.member), starts.push_back(lesson.start);
  const std::vector<Trajectory> paths =
      GuidedRollout<Cpu>(model, members, model.options.time_steps)(members, starts, 0);
  const Evaluator<double, Cpu> evaluate(model.learned.ansatz);
  Vector errors;
  for (const Lesson& lesson : lessons) {
    const Trajectory& path = paths[errors.size()];
    const double earlier = error_over(lesson, Guide::last_views, model.learned.guide->lesson_views(), path, evaluate);
    errors.push_back(std::max(error_over(lesson, 0, Lesson::region_views, path, evaluate), earlier / 5));
  }
  model.learned.guide->error = std::min(largest(errors), 1.0);
  return model.training.loss = inner(errors, errors) / static_cast<double>(errors.size());
}

/// The teacher itself is little better than this.
inline bool is_accurate(const Model& model) { return model.learned.guide->error <= 3e-3; }

/// With the best of some gains, and with as many steps as pay unless `given_steps` is above 0. Each doubling must lower
/// the error by a fifth.
HEAP_DIRECTS inline Model tuned(Model trial, std::initializer_list<double> gains, int given_steps,
                                std::span<const Lesson> lessons) {
  Model best = trial;
  best.training.loss = HUGE_VAL;
  for (int steps = std::max(given_steps, 1); steps <= (given_steps > 0 ? given_steps : 4); steps *= 2) {
    const double to_beat = best.training.loss * square(0.8);
    for (const double gain : gains) {
      trial.options.time_steps = steps;
      trial.learned.guide->gain = gain;
      if (judge(trial, lessons) < std::min(best.training.loss, to_beat)) best = trial;
    }
    if (is_accurate(best)) break;
  }
  return best;
}

/// The unroll with a guide that emits nothing. Where the formula's own numbers can follow the solution, the QP is small
/// and well conditioned, and a few steps of A-PDHG on it beat any guide.
HEAP_DIRECTS inline Model tuned_unaided(Model model, const OperatorOptions& given, std::span<const Lesson> lessons) {
  model.learned.weights.assign(model.learned.weights.size(), 0);
  model.learned.guide->damping = 1e-4;
  model.options.preconditioned = true;
  if (given.points == 0) model.options.points = 256;
  return tuned(std::move(model), {1}, given.time_steps, lessons);
}

/// For a guide that leaves little to correct: few points, and no preconditioner.
HEAP_DIRECTS inline Model tuned_lightly(Model model, const OperatorOptions& given, std::span<const Lesson> lessons) {
  model.options.preconditioned = false;
  if (given.points == 0) model.options.points = 32;
  return tuned(std::move(model), {0.0625, 0.25, 1}, std::max(given.time_steps, 1), lessons);
}

}  // namespace heap::detail
