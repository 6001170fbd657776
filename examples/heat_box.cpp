// Heat in the box [0, 1]^5, with values on its faces that rise in time.
#include <heap/heap.hpp>

#include <cmath>
#include <cstdio>
#include <numbers>
#include <numeric>
#include <random>
#include <vector>

namespace {

constexpr int dim = 5;
constexpr double horizon = 0.02;
constexpr double pi = std::numbers::pi;

double on_faces(heap::Point x, double t) { return std::inner_product(x.begin(), x.end(), x.begin(), 2 * dim * t); }

double bump(heap::Point x) {
  double product = 1;
  for (const double coordinate : x) product *= std::sin(pi * coordinate);
  return product;
}

}  // namespace

int main() {
  const auto initial = [](heap::Point x) { return on_faces(x, 0) + bump(x); };
  const auto problem = heap::Problem{heap::Heat{dim}, initial, {.horizon = horizon, .region = {0, 1}}}.subject_to(
      heap::dirichlet(on_faces));
  const heap::Solution solution = heap::solve(problem);

  // The bump is an eigenfunction, so the answer is known.
  std::mt19937 random(1);
  std::vector<double> x(dim);
  double miss = 0;
  double size = 0;
  for (int point = 0; point < 2000; ++point) {
    for (double& coordinate : x) coordinate = std::uniform_real_distribution<double>(0, 1)(random);
    const double exact = on_faces(x, horizon) + bump(x) * std::exp(-dim * pi * pi * horizon);
    miss += std::pow(solution.value(x) - exact, 2);
    size += exact * exact;
  }
  const double error = std::sqrt(miss / size);
  std::printf("relative error %.2e, estimated as %.2e; the faces are off by %.2e in the root mean square\n", error,
              solution.report().error_estimate, solution.report().violations[0].rms);
  return error < 0.005 ? 0 : 1;
}
