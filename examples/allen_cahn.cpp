// Allen-Cahn in 100 dimensions: du/dt = Δu + u - u³ from g = 1 / (2 + 0.4 |x|²), at the origin and T = 0.3.
#include <heap/heap.hpp>

#include <cmath>
#include <cstdio>
#include <numeric>
#include <vector>

struct AllenCahn {
  int dim;
  static heap::Diffusion diffusion() { return heap::isotropic(std::sqrt(2.0)); }
  auto rhs(const auto& at) const { return at.diffusion + at.u - pow(at.u, 3); }
};

int main() {
  const auto bump = [](heap::Point x) {
    return 1 / (2 + 0.4 * std::inner_product(x.begin(), x.end(), x.begin(), 0.0));
  };
  const std::vector<double> origin(100);
  const heap::Problem problem{AllenCahn{100}, bump, {.horizon = 0.3, .region = heap::Region::point(origin)}};
  const heap::Solution solution = heap::solve(problem);

  const double published = 0.0528;  // computed by branching diffusion
  const double value = solution.value(origin);
  std::printf("u = %.5f, published %.4f, estimated relative error %.0e\n", value, published,
              solution.report().error_estimate);
  return std::abs(value / published - 1) < 0.01 ? 0 : 1;
}
