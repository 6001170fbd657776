// Heat in 20 dimensions: a wave decays freely, then with a cap on how fast its troughs may warm.
#include <heap/heap.hpp>

#include <cmath>
#include <cstdio>
#include <numbers>
#include <vector>

int main() {
  constexpr int dim = 20;
  constexpr double horizon = 0.05;
  constexpr double cap = 6;
  const heap::Problem problem{heap::Heat{dim}, heap::sine_product(0.8, 2), {.horizon = horizon}};
  const heap::Solution free = heap::solve(problem);
  const heap::Solution capped = heap::solve(problem.subject_to(heap::rate_at_most(cap)));

  std::puts("  x0    initial      exact       free     capped   the cap allows");
  std::vector<double> x(dim, 0.5);
  for (const double position : {-0.5, -0.25, 0.25, 0.5}) {
    x[0] = position;
    const double initial = problem.initial()(x);
    const double exact = initial * std::exp(-2 * std::numbers::pi * std::numbers::pi * horizon);
    std::printf("%5.2f %10.5f %10.5f %10.5f %10.5f %10.5f\n", position, initial, exact, free.value(x), capped.value(x),
                initial + cap * horizon);
  }
  std::printf("estimated relative error: %.1e free, %.1e capped\n", free.report().error_estimate,
              capped.report().error_estimate);
}
