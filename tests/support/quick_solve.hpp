#pragma once

#include <heap/heap.hpp>

#include <cmath>
#include <vector>

namespace heap::test {

/// Small enough to run under the sanitizers.
inline SolveOptions quick(std::uint64_t seed = 0) {
  return {.accuracy = Accuracy::draft, .points = 128, .ansatz = {.widths = {10, 10}}, .seed = seed};
}

/// The relative L2 error at time t, over random points of the region.
inline double error_in_region(const Problem& problem, const Solution& solution, const Function& exact, double t = -1) {
  detail::Random random{11};
  std::vector<double> x(problem.dim());
  double miss = 0;
  double size = 0;
  for (int point = 0; point < 40; ++point) {
    for (int i = 0; i < problem.dim(); ++i) x[i] = random.uniform(problem.region(i).lower, problem.region(i).upper);
    const double wanted = exact(x);
    miss += square(solution.value(x, t < 0 ? problem.horizon() : t) - wanted);
    size += square(wanted);
  }
  return std::sqrt(miss / size);
}

}  // namespace heap::test
