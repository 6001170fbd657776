#pragma once

#include <heap/ansatz/fit/fit.hpp>
#include <heap/design/constraint_scale.hpp>
#include <heap/design/options.hpp>
#include <heap/design/tuning.hpp>
#include <heap/pde/setting.hpp>
#include <heap/qp/gram/gram.hpp>

#include <algorithm>

namespace heap::detail {

/// At so few points the loops take microseconds. Sharing them gains little at best, and a thread that waits between
/// them slows the one that works wherever the two share a core.
inline bool too_few_to_share(Index points) { return points > 0 && points < tuning::least_shared_points; }

inline const tuning::Level& level_of(Accuracy accuracy) {
  return accuracy == Accuracy::draft ? tuning::draft : accuracy == Accuracy::standard ? tuning::standard : tuning::high;
}

/// Whether the options are content with the tolerance of `standard`.
inline bool is_moderate(const SolveOptions& options) {
  return (options.tolerance > 0 ? options.tolerance : level_of(options.accuracy).tolerance) >=
         tuning::standard.tolerance;
}

/// How hard one pass from t = 0 to the horizon tries. It starts as what an `Accuracy` means for an ansatz and a
/// problem.
struct Effort {
  Index points;
  FitSettings fit;
  FitSettings restart{};  // for the fit at an event
  double step_tolerance;  // on one step's error in u, over the ansatz's scale
  double regularisation;
  double relaxation;  // as in AssemblySettings, like the next
  Interval face_relaxation;
  int gram_iterations = GramSettings{}.iterations;
  double memory = 0;               // the share of the last step's velocity that the damping pulls towards
  double most_regularisation = 0;  // that a stiff run may be eased to
  bool has_rough_faces = false;

  Effort(Accuracy accuracy, const Ansatz& ansatz, const Setting& setting) {
    const tuning::Level& level = level_of(accuracy);
    const AnsatzTraits traits = ansatz.traits();
    points = traits.features == 1 ? level.points_for_one_feature : level.points;
    fit = {.iterations = level.fit_iterations,
           .tolerance = level.fit_tolerance,
           .least_regularisation = level.least_fit_regularisation,
           .softness = level.fit_softness};
    step_tolerance = level.step_tolerance;
    regularisation = level.regularisation;
    relaxation = level.relaxation;
    face_relaxation = {tuning::least_face_relaxation * relaxation, tuning::most_face_relaxation * relaxation};
    if (traits.frequency > 0) divide_by(tuning::periodic);
    if (traits.single_product) {
      const bool is_dear = ansatz.parameters() > tuning::dear_product_parameters;
      const Index each = is_dear ? tuning::dear_product_points_per_parameter : tuning::product_points_per_parameter;
      points = std::clamp(each * ansatz.parameters(), tuning::least_product_points, tuning::most_product_points);
      divide_by(tuning::single_product);
      if (is_dear) step_tolerance = level.step_tolerance;
    }
    if (!traits.standard_parameters) divide_by(tuning::arbitrary_parameters);
    if (!setting.walls.empty()) allow_for_faces(traits.features, setting);
    allow_for_events(setting);
    allow_for_curvature(setting);
  }

  /// For a formula ansatz. Its trace is that of a few parameters, beside which each axis's own shrink as axes are
  /// added.
  void suit_formula(Accuracy accuracy, const Setting& setting, int free_axes) {
    const tuning::Level& level = level_of(accuracy);
    points = level.formula_points;
    step_tolerance = level.formula_step_tolerance;
    if (std::ranges::all_of(setting.constraints, bounds_u)) gram_iterations = tuning::obstacle_iterations;
    regularisation =
        level.regularisation / std::min<double>(std::pow(free_axes, tuning::ridge_fall), tuning::most_ridge_fall);
    memory = setting.constraints.empty() ? tuning::memory : tuning::memory_with_constraints;
    most_regularisation = tuning::most_regularisation;
    allow_for_events(setting);
    allow_for_curvature(setting);
  }

  /// For boundary values that disagree with each other or with g. No smooth ansatz meets those, and one that tries hard
  /// stalls.
  void allow_for_rough_faces(Accuracy accuracy) {
    const tuning::Level& level = level_of(accuracy);
    regularisation = tuning::rough_faces * level.regularisation;
    step_tolerance = std::min(tuning::rough_faces * level.step_tolerance, 10 * tuning::loosest_step_tolerance);
    face_relaxation.lower = relaxation;
    points = padded(static_cast<Index>(tuning::rough_face_points * static_cast<double>(points)));
    has_rough_faces = true;
  }

  /// A run that takes ever more steps has too little damping for them to carry what it resolves, so it is eased.
  double regularisation_after(Index steps) const {
    const double easing = std::exp2(static_cast<double>(steps - tuning::usual_steps) / tuning::steps_to_double_damping);
    return std::max(regularisation, std::min(regularisation * easing, most_regularisation));
  }

 private:
  /// Many periods share the effort of a few.
  void allow_for_events(const Setting& setting) {
    const Timetable& timetable = setting.timetable;
    const double crowding = std::max(static_cast<double>(timetable.instants().size()) / tuning::few_periods, 1.0);
    restart = {.iterations = std::max(static_cast<int>(tuning::restart_iterations / std::sqrt(crowding)),
                                      tuning::least_restart_iterations),
               .tolerance = fit.tolerance,
               .regularisation = tuning::restart_regularisation,
               .least_regularisation = fit.least_regularisation / 10,
               .softness = fit.softness / 10};
    step_tolerance *= crowding * (timetable.is_affine(setting.horizon) ? 1 : tuning::bracket_step_share);
    step_tolerance = std::min(step_tolerance, 10 * tuning::loosest_step_tolerance);
  }

  void allow_for_curvature(const Setting& setting) {
    for (const ConstraintData& constraint : setting.constraints) {
      if (constraint.curvature() <= 0) continue;
      regularisation = tuning::backward_regularisation;
      memory = 0;
    }
  }

  void divide_by(const tuning::Divisors& divisors) {
    fit.least_regularisation /= divisors.least_fit_regularisation;
    fit.softness /= divisors.fit_softness;
    step_tolerance /= divisors.step_tolerance;
    regularisation /= divisors.regularisation;
  }

  void allow_for_faces(int features, const Setting& setting) {
    const auto is_flux = [](const ConstraintData& c) { return c.is_flux(); };
    const double share =
        std::ranges::any_of(setting.constraints, is_flux) ? tuning::interior_share_with_flux : tuning::interior_share;
    points = static_cast<Index>(share * static_cast<double>(points));
    if (features > 1) points = points * std::min(features, tuning::many_features) / tuning::many_features;
    const double jolt = features >= tuning::many_features ? tuning::face_jolt_with_many_features : tuning::face_jolt;
    step_tolerance = std::min(step_tolerance * jolt, tuning::loosest_step_tolerance);
    if (is_closed(setting.walls)) divide_by(tuning::closed_box);
    const auto has_other_rows = [](const ConstraintData& c) { return !c.on_faces() && !c.is_integral(); };
    if (std::ranges::none_of(setting.constraints, has_other_rows)) gram_iterations = tuning::equality_iterations;
  }
};

}  // namespace heap::detail
