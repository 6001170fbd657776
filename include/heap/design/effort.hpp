#pragma once

#include <heap/ansatz/fit/fit.hpp>
#include <heap/design/options.hpp>
#include <heap/pde/setting.hpp>
#include <heap/qp/gram/gram.hpp>

#include <algorithm>

namespace heap::detail {

/// At so few points the loops take microseconds. Sharing them gains little at best, and a thread that waits between
/// them slows the one that works wherever the two share a core.
inline bool too_few_to_share(Index points) { return points > 0 && points < 256; }

/// What an `Accuracy` means for one ansatz and problem.
struct Effort {
  Index points;
  FitSettings fit;
  double step_tolerance;  // on one step's error in u, over the ansatz's scale
  double regularisation;
  double relaxation;  // as in AssemblySettings, like the next
  Interval face_relaxation;
  int gram_iterations = GramSettings{}.iterations;

  Effort(Accuracy accuracy, const Ansatz& ansatz, const Setting& setting) {
    const auto pick = [&](double draft, double standard, double high) {
      return accuracy == Accuracy::draft ? draft : accuracy == Accuracy::standard ? standard : high;
    };
    const AnsatzTraits traits = ansatz.traits();
    points = static_cast<Index>(traits.features == 1 ? pick(128, 512, 1024) : pick(384, 1024, 2048));
    fit = {.iterations = static_cast<int>(pick(25, 60, 120)),
           .tolerance = pick(1e-3, 3e-5, 3e-6),
           .least_regularisation = pick(1e-7, 1e-8, 1e-9),
           .softness = pick(5e-3, 2e-3, 5e-4)};
    step_tolerance = pick(5e-4, 3e-5, 1e-5);
    regularisation = pick(1e-5, 1e-6, 1e-7);
    relaxation = pick(0.02, 0.01, 0.004);
    face_relaxation = {relaxation / 4, 5 * relaxation};
    // A periodic domain has no thinly sampled tails to guard, so it takes less damping.
    if (traits.frequency > 0) {
      fit.softness /= 20;
      regularisation /= 10;
    }
    // A single product is exact where it applies, and its few parameters are all well determined.
    if (traits.single_product) {
      points = std::clamp<Index>(3 * ansatz.parameters(), 256, 8192);
      step_tolerance /= 30;
      regularisation /= 1e4;
    }
    // A user's parameters have whatever units they were given, so damping would slow some far more than others.
    if (!traits.standard_parameters) {
      fit.least_regularisation /= 100;
      fit.softness /= 20;
      regularisation /= 100;
    }
    if (!setting.walls.empty()) allow_for_faces(traits.features, setting);
    for (const ConstraintData& constraint : setting.constraints) {
      // Backward diffusion amplifies whatever detail it is allowed, so only heavy damping leaves a problem to solve.
      if (constraint.curvature > 0) regularisation = 1e-3;
    }
  }

 private:
  void allow_for_faces(int features, const Setting& setting) {
    // The faces' points join the residual points. They are new in each step, which jolts it by more than its own error.
    const auto is_flux = [](const ConstraintData& c) { return c.subject == Subject::face_flux; };
    points = points * (std::ranges::any_of(setting.constraints, is_flux) ? 2 : 3) / 4;
    if (features > 1) points = points * std::min(features, 4) / 4;
    step_tolerance = std::min(step_tolerance * (features > 3 ? 10 : 3), 1e-3);
    if (is_closed(setting.walls)) {  // there are no tails here either
      fit.softness /= 100;
      fit.least_regularisation /= 100;
      regularisation /= 10;
    }
    // Equalities alone need no search for the rows that bind, and are best met in the mean rather than point by point.
    const auto has_other_rows = [](const ConstraintData& c) { return !c.on_faces() && !c.is_integral(); };
    if (std::ranges::none_of(setting.constraints, has_other_rows)) gram_iterations = 2;
  }
};

}  // namespace heap::detail
