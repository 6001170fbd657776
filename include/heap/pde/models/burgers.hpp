#pragma once

#include <heap/pde/equation/equation.hpp>

namespace heap {

/// ∂t u = ½σ² Δu + β (u − (2 + d) / 2d) Σ ∂i u. When σ² = βd, a logistic front in the mean of x travels unchanged.
struct Burgers {
  static constexpr const char* name = "burgers";

  int dim = 0;
  double sigma = dim;
  double speed = dim;

  Diffusion diffusion() const { return isotropic(sigma); }
  std::vector<Coefficient> coefficients() const { return {{"sigma", sigma}, {"speed", speed}}; }

  auto rhs(const auto& at) const {
    return at.diffusion + speed * (at.u - (2.0 + dim) / (2.0 * dim)) * at.sum([&](int i) { return at.gradient(i); });
  }
};

}  // namespace heap
