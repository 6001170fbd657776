#include <heap/solution/surface.hpp>

#include <numbers>

#include <support/ansatz_samples.hpp>
#include <support/catch.hpp>
#include <support/quick_solve.hpp>

namespace {

double largest_gap(const std::vector<double>& a, const std::vector<double>& b) {
  REQUIRE(a.size() == b.size());
  double gap = 0;
  for (std::size_t i = 0; i < a.size(); ++i) gap = std::max(gap, std::abs(a[i] - b[i]));
  return gap;
}

}  // namespace

TEST_CASE("second derivatives and rates of every kind of ansatz match differences of its values") {
  using namespace heap::detail;
  constexpr int dim = heap::test::sample_dim;
  const Ansatz ansatz = GENERATE(from_range(heap::test::ansatze_of_every_kind()));
  const auto random = [&](std::uint64_t seed) { return random_parameters(ansatz, seed); };
  Trajectory path{{0, 1, 3}, {random(1), random(2), random(3)}, {random(4), random(5)}};
  const std::vector<double> ones(dim, 1);
  const Coverage coverage{ones, ones, ones, ones, ones, ansatz.logarithmic};
  const Surface surface(ansatz, path, coverage);
  const std::vector<double> points{0.6, 1.4, 0.9, 1.1, 0.7, 1.3, 0.8, 1.2, 0.5, 1.0};
  const double t = GENERATE(0.4, 2.2);  // in a cubic and in the parabola

  // A derivative of fourth order, from a function of the shift.
  const auto derive = [](const auto& f) { return (8 * (f(1e-3) - f(-1e-3)) - f(2e-3) + f(-2e-3)) / 12e-3; };
  std::vector<double> hessians;
  std::vector<double> diagonals;
  std::vector<double> rates;
  for (const int first : {0, dim}) {
    const auto value = [&](int i, double along_i, int j, double along_j, double time) {
      std::vector<double> x(points.begin() + first, points.begin() + first + dim);
      x[i] += along_i;
      x[j] += along_j;
      return surface(Quantity::value, x, time)[0];
    };
    rates.push_back(derive([&](double s) { return value(0, 0, 0, 0, t + s); }));
    for (int k = 0; k < dim * dim; ++k) {
      hessians.push_back(
          derive([&](double a) { return derive([&](double b) { return value(k / dim, a, k % dim, b, t); }); }));
      if (k % (dim + 1) == 0) diagonals.push_back(hessians.back());
    }
  }
  const double size = largest_gap(hessians, std::vector<double>(hessians.size()));
  CHECK(largest_gap(surface(Quantity::hessian, points, t), hessians) < 1e-7 * size);
  CHECK(largest_gap(surface(Quantity::hessian_diagonal, points, t), diagonals) < 1e-7 * size);
  CHECK(largest_gap(surface(Quantity::rate, points, t), rates) < 1e-7 * largest_gap(rates, {0, 0}));
}

TEST_CASE("a solution's derivatives are those of the closed form, at any time and in batches of any length") {
  constexpr double pi = std::numbers::pi;
  const heap::Solution solution =
      solve(heap::Problem{heap::Heat{2}, heap::sine_product(1), {0.05}}, heap::test::quick());
  const double t = GENERATE(0.0, 0.013, 0.05);
  const double decay = std::exp(-2 * pi * pi * t);
  heap::detail::Random random{3};
  std::vector<double> points;
  std::vector<double> gradients;
  std::vector<double> hessians;
  std::vector<double> rates;
  for (int p = 0; p < 1100; ++p) {
    const double x = random.uniform(-1, 1);
    const double y = random.uniform(-1, 1);
    const double u = decay * std::sin(pi * x) * std::sin(pi * y);
    const double mixed = decay * pi * pi * std::cos(pi * x) * std::cos(pi * y);
    points.insert(points.end(), {x, y});
    gradients.push_back(decay * pi * std::cos(pi * x) * std::sin(pi * y));
    gradients.push_back(decay * pi * std::sin(pi * x) * std::cos(pi * y));
    hessians.insert(hessians.end(), {-pi * pi * u, mixed, mixed, -pi * pi * u});
    rates.push_back(-2 * pi * pi * u);
  }
  CHECK(largest_gap(solution.gradients(points, t), gradients) < 1e-3 * pi);
  CHECK(largest_gap(solution.hessians(points, t), hessians) < 1e-3 * pi * pi);
  CHECK(largest_gap(solution.rates(points, t), rates) < 2e-3 * pi * pi);

  const std::vector<double> x{0.3, 0.4};
  CHECK(solution.rate(x) == solution.rates(x, 0.05)[0]);
  CHECK(solution.hessian_diagonal(x, t)[1] == solution.hessian(x, t)[3]);
  CHECK(solution.hessians({}).empty());
  CHECK_THROWS_WITH(solution.hessian(points), heap::test::mentions("2200 coordinates"));
  CHECK_THROWS_WITH(solution.rate(x, 0.06), heap::test::mentions("t must be between"));
  CHECK_THROWS_WITH(solution.region(2), heap::test::mentions("axis"));
}
