#pragma once

#include <heap/pde/equation/equation.hpp>

namespace heap {

/// ∂t u = ν Δu, periodic on [−1, 1]^d.
struct Heat {
  static constexpr const char* name = "heat";

  int dim = 0;
  double diffusivity = 1;

  Diffusion diffusion() const {
    detail::require_positive(diffusivity, "diffusivity");
    return isotropic(std::sqrt(2 * diffusivity));
  }
  static double period() { return 2; }
  std::vector<Coefficient> coefficients() const { return {{"diffusivity", diffusivity}}; }

  auto rhs(const auto& at) const { return at.diffusion; }
};

}  // namespace heap
