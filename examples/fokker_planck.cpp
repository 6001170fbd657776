// The Fokker-Planck equation ∂t u = ∇·(x u) + ½ Δu in 8 dimensions, with an ansatz and a sampler of its own.
#include <heap/heap.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <random>
#include <vector>

namespace {

constexpr int dim = 8;

struct FokkerPlanck {
  int dim;
  static heap::Diffusion diffusion() { return heap::isotropic(1); }
  auto rhs(const auto& at) const {
    return at.diffusion + dim * at.u + at.sum([&](int i) { return at.x(i) * at.gradient(i); });
  }
};

/// A bell of any height, with a centre, a width, a skew and a kurtosis along each axis. Nothing in it fixes the mass
/// or keeps it positive.
struct SkewedBell {
  static auto forward(const auto& theta, const auto& x) {
    auto exponent = theta[0];
    decltype(exponent) shape = 1;
    for (int i = 0; i < dim; ++i) {
      const auto z = (x[i] - theta[1 + 4 * i]) * exp(theta[2 + 4 * i]);
      exponent -= z * z / 2;
      shape += (theta[3 + 4 * i] + theta[4 + 4 * i] * z) * z * z * z / 20;
    }
    return shape * exp(exponent);
  }

  static std::vector<double> start() {
    std::vector<double> theta{0};
    for (int i = 0; i < dim; ++i) theta.insert(theta.end(), {0.8, 0.8, 0.1, 0.1});
    return theta;
  }
};

double gaussian(heap::Point x, double mean, double variance) {
  double squares = 0;
  for (const double coordinate : x) squares += (coordinate - mean) * (coordinate - mean);
  return std::exp(-squares / (2 * variance)) / std::pow(2 * std::numbers::pi * variance, dim / 2.0);
}

/// A density fills almost none of a box in 8 dimensions, so the points are a cloud that moves and spreads with it.
void cloud(double t, heap::Draws& random, std::span<double> x) {
  for (double& coordinate : x) coordinate = random.normal(1 - 0.6 * t, std::sqrt(0.15 + 0.45 * t));
}

}  // namespace

int main() {
  const auto initial = [](heap::Point x) { return gaussian(x, 1, 0.1); };
  const auto problem = heap::Problem{FokkerPlanck{dim}, initial, {.horizon = 1, .region = {-0.5, 1.5}}}
                           .sampled_by(cloud)
                           .subject_to(heap::at_least(0))
                           .subject_to(heap::equal_to(heap::integral(), 1));
  const heap::Solution solution = heap::solve(problem, {.ansatz = {.own = SkewedBell{}}});

  // The answer stays Gaussian. Points drawn from it give the mass as the mean of u over it.
  constexpr int count = 20000;
  std::mt19937 random(1);
  bool is_right = true;
  std::puts("    t       mass    least u   relative error");
  for (const double t : {0.1, 0.5, 1.0}) {
    const double mean = std::exp(-t);
    const double variance = 0.5 - 0.4 * std::exp(-2 * t);
    std::normal_distribution<double> normal(mean, std::sqrt(variance));
    std::vector<double> points(std::size_t{count} * dim);
    for (double& coordinate : points) coordinate = normal(random);
    const std::vector<double> values = solution.values(points, t);
    double mass = 0;
    double miss = 0;
    double size = 0;
    for (std::size_t p = 0; p < count; ++p) {
      const double exact = gaussian(heap::Point(points).subspan(p * dim, dim), mean, variance);
      mass += values[p] / exact / count;
      miss += std::pow(values[p] - exact, 2) / exact;
      size += exact;
    }
    const double least = std::ranges::min(values);
    std::printf("%5.2f %10.6f %10.1e %16.1e\n", t, mass, least, std::sqrt(miss / size));
    is_right = is_right && std::abs(mass - 1) < 1e-3 && least >= 0 && std::sqrt(miss / size) < 0.02;
  }
  return is_right ? 0 : 1;
}
