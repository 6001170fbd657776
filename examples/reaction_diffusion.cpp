// Reaction-diffusion in 50 dimensions, followed through time at a trough of the wave, with and without a cap on growth.
#include <heap/heap.hpp>

#include <cmath>
#include <cstdio>
#include <vector>

int main() {
  constexpr int dim = 50;
  constexpr double kappa = 0.6;
  constexpr double cap = 0.1;
  const heap::Problem problem{heap::ReactionDiffusion{dim, kappa}, heap::sine_wave(1 + kappa), {.horizon = 1}};
  const heap::Solution free = heap::solve(problem);
  const heap::Solution capped = heap::solve(problem.subject_to(heap::rate_at_most(cap)));

  const std::vector<double> x(dim, -1 / std::sqrt(dim));
  std::puts("   t     exact      free    capped   the cap allows");
  for (const double t : {0.0, 0.25, 0.5, 0.75, 1.0}) {
    const double exact = 1 + kappa - std::sin(1.0) * std::exp(-t / 2);
    std::printf("%4.2f %9.5f %9.5f %9.5f %9.5f\n", t, exact, free.value(x, t), capped.value(x, t),
                problem.initial()(x) + cap * t);
  }
  std::printf("estimated relative error: %.1e free, %.1e capped\n", free.report().error_estimate,
              capped.report().error_estimate);
}
