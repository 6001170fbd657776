#pragma once

#include <heap/pde/equation/equation.hpp>

namespace heap {

/// ∂t u = ½ Δu + min(1, (u − w)²), where w = 1 + κ + sin(Σx / √d) e^(−t/2) is itself a solution.
struct ReactionDiffusion {
  static constexpr const char* name = "reaction_diffusion";

  int dim = 0;
  double kappa = 0.6;

  static Diffusion diffusion() { return isotropic(1); }
  std::vector<Coefficient> coefficients() const { return {{"kappa", kappa}}; }

  auto rhs(const auto& at) const {
    const auto phase = at.sum([&](int i) { return at.x(i); }) / std::sqrt(static_cast<double>(dim));
    const auto wave = 1 + kappa + sin(phase) * exp(-0.5 * at.t);
    return at.diffusion + min(1, square(at.u - wave));
  }
};

}  // namespace heap
