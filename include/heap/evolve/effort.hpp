#pragma once

#include <heap/ansatz/fit.hpp>
#include <heap/evolve/options.hpp>

#include <algorithm>

namespace heap::detail {

/// What an `Accuracy` means for one ansatz.
struct Effort {
  Index points;
  FitSettings fit;
  double step_tolerance;  // on one step's error in u, over the ansatz's scale
  double regularisation;
  double relaxation;  // as in AssemblySettings

  Effort(Accuracy accuracy, const Ansatz& ansatz) {
    const auto pick = [&](double draft, double standard, double high) {
      return accuracy == Accuracy::draft ? draft : accuracy == Accuracy::standard ? standard : high;
    };
    const bool one_feature = ansatz.kind != AnsatzKind::separable && ansatz.features() == 1;
    points = static_cast<Index>(one_feature ? pick(128, 512, 1024) : pick(384, 1024, 2048));
    fit = {.iterations = static_cast<int>(pick(25, 60, 120)),
           .tolerance = pick(1e-3, 3e-5, 3e-6),
           .least_regularisation = pick(1e-7, 1e-8, 1e-9),
           .softness = pick(5e-3, 2e-3, 5e-4)};
    step_tolerance = pick(5e-4, 3e-5, 1e-5);
    regularisation = pick(1e-5, 1e-6, 1e-7);
    relaxation = pick(0.02, 0.01, 0.004);
    // A periodic domain has no thinly sampled tails to guard, so it takes less damping.
    if (ansatz.frequency > 0) {
      fit.softness /= 20;
      regularisation /= 10;
    }
    // A single product is exact where it applies, and its few parameters are all well determined.
    if (ansatz.kind == AnsatzKind::separable && ansatz.rank == 1) {
      points = std::clamp<Index>(3 * ansatz.parameters(), 256, 8192);
      step_tolerance /= 30;
      regularisation /= 1e4;
    }
  }
};

}  // namespace heap::detail
