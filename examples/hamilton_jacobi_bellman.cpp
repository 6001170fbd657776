// A control problem in 100 dimensions: du/dt = Δu - |∇u|² from g = ln((1 + |x|²) / 2), to T = 1.
#include <heap/heap.hpp>

#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>
#include <vector>

namespace {

constexpr int dim = 100;

/// By Cole and Hopf, u = -ln E exp(-g(x + √2 W)). Across x, the squared length of W is chi-squared.
double cole_hopf(double radius) {
  constexpr int draws = 400000;
  std::mt19937_64 engine;
  std::normal_distribution<double> along(radius, std::sqrt(2.0));
  std::chi_squared_distribution<double> across(dim - 1);
  double total = 0;
  for (int draw = 0; draw < draws; ++draw) total += 2 / (1 + std::pow(along(engine), 2) + 2 * across(engine));
  return -std::log(total / draws);
}

}  // namespace

int main() {
  const auto equation = heap::equation(dim, heap::isotropic(std::sqrt(2.0)), [](const auto& at) {
    return at.diffusion - at.sum([&](int i) { return square(at.gradient(i)); });
  });
  const auto cost = [](heap::Point x) { return std::log(std::inner_product(x.begin(), x.end(), x.begin(), 1.0) / 2); };
  const heap::Solution solution = heap::solve(heap::Problem{equation, cost, {.horizon = 1, .region = {-1, 1}}});

  bool close = true;
  for (const double radius : {0.0, 5.0, 10.0}) {
    const double value = solution.value(std::vector<double>(dim, radius / std::sqrt(dim)));
    const double exact = cole_hopf(radius);
    std::printf("|x| = %2.0f: %.4f, Cole-Hopf %.4f\n", radius, value, exact);
    close &= std::abs(value / exact - 1) < 1e-3;
  }
  return close ? 0 : 1;
}
