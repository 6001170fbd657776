// Burgers in 100 dimensions: a front travels freely, then under the demand that u fall by at least 0.22 a unit of time.
#include <heap/heap.hpp>

#include <cstdio>
#include <vector>

int main() {
  constexpr int dim = 100;
  constexpr double horizon = 0.2;
  const heap::Problem problem{heap::Burgers{dim}, heap::logistic(horizon), {.horizon = horizon, .region = {-1, 1}}};
  const heap::Constraint cap = heap::rate_at_most(-0.22);
  const heap::Solution free = heap::solve(problem);
  const heap::Solution capped = heap::solve(problem.subject_to(cap));

  const heap::Function exact = heap::logistic(0);  // the front has moved by the horizon
  std::puts("each x_i   initial     exact      free    capped");
  for (const double position : {-0.5, 0.0, 0.5}) {
    const std::vector<double> x(dim, position);
    std::printf("%8.2f %9.5f %9.5f %9.5f %9.5f\n", position, problem.initial()(x), exact(x), free.value(x),
                capped.value(x));
  }
  std::printf("du/dt exceeds the cap by %.1e rms when free, and %.1e when capped\n", free.violation(cap).rms,
              capped.violation(cap).rms);
}
