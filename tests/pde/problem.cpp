#include <heap/finance/payoffs.hpp>
#include <heap/pde/models/black_scholes.hpp>
#include <heap/pde/models/burgers.hpp>
#include <heap/pde/models/heat.hpp>
#include <heap/pde/models/reaction_diffusion.hpp>
#include <heap/pde/problem.hpp>

#include <support/catch.hpp>

#include <array>

namespace {

using Exact = std::function<double(heap::Point, double)>;

/// ∂t u − F[u] for a function of three coordinates, every derivative by finite differences.
template <heap::Equation E>
double defect_of(const E& equation, const Exact& u, const std::array<double, 3>& x, double t) {
  constexpr double h = 1e-4;
  const heap::detail::DiffusionData diffusion = heap::detail::Access::data(equation.diffusion());
  const auto moved = [&](int i, double a, int j, double b) {
    std::array<double, 3> y = x;
    y.at(i) += a;
    y.at(j) += b;
    return u(y, t);
  };
  std::array<double, 3> gradient{};
  double second = 0;
  for (int i = 0; i < 3; ++i) {
    gradient.at(i) = (moved(i, h, i, 0) - moved(i, -h, i, 0)) / (2 * h);
    for (int j = 0; j < 3; ++j) {
      const double mixed = moved(i, h, j, h) - moved(i, h, j, -h) - moved(i, -h, j, h) + moved(i, -h, j, -h);
      second += mixed / (4 * h * h) * (i == j ? 1 : diffusion.correlation.common) *
                (diffusion.logarithmic ? x.at(i) * x.at(j) : 1);
    }
  }
  const heap::detail::PointState<heap::detail::Lane<double>> at{
      3, t, u(x, t), second * heap::square(diffusion.scales[0]) / 2, {x.data(), 1}, {gradient.data(), 1}};
  return (u(x, t + h) - u(x, t - h)) / (2 * h) - equation.rhs(at)[0];
}

struct NoRightHandSide {
  int dim;
  static heap::Diffusion diffusion() { return heap::isotropic(1); }
};

}  // namespace

TEST_CASE("each equation's right-hand side vanishes on its closed-form solution") {
  using heap::Point;
  const std::array<double, 3> x{0.3, 0.8, 1.1};
  const auto heat = [](Point y, double t) {
    return heap::sine_product(1)(y) * std::exp(-1.5 * heap::square(std::numbers::pi) * t);
  };
  CHECK(std::abs(defect_of(heap::Heat{3, 0.5}, heat, x, 0.1)) < 1e-6);
  CHECK(std::abs(defect_of(
            heap::Burgers{3}, [](Point y, double t) { return heap::logistic(0.2 - t)(y); }, x, 0.1)) < 1e-6);
  const auto wave = [](Point y, double t) { return heap::sine_wave(1.7, std::exp(-t / 2))(y); };
  CHECK(std::abs(defect_of(heap::ReactionDiffusion{3, 0.7}, wave, x, 0.4)) < 1e-6);
  CHECK(std::abs(defect_of(heap::ReactionDiffusion{3, 0.2}, wave, x, 0.4) + 0.25) < 1e-6);

  const auto product = [](Point y, double t) { return y[0] * y[1] * std::exp((2 * 0.03 + 0.4 * 0.09 - 0.05) * t); };
  CHECK(std::abs(defect_of(heap::BlackScholes{3, 0.03, 0.05, 0.3, 0.4}, product, x, 0.4)) < 1e-6);
  for (const auto& [level, intensity] : {std::pair{40.0, 0.2}, {60.0, 0.11}, {90.0, 0.02}}) {
    const auto flat = [value = level](Point, double) { return value; };
    CHECK(std::abs(defect_of(heap::BlackScholes{.dim = 3, .default_risk = true}, flat, x, 0) -
                   (0.02 + intensity / 3) * level) < 1e-9);
  }
  STATIC_REQUIRE(!heap::Equation<NoRightHandSide>);
}

TEST_CASE("payoffs") {
  const std::array<double, 3> x{1, 2, 4};
  CHECK(heap::min_asset(3)(x) == 3);
  CHECK(heap::max_call(1)(x) == 3);
  CHECK(heap::max_call(5)(x) == 0);
  CHECK(std::abs(heap::basket_call(2)(x) - 1.0 / 3) < 1e-14);
  CHECK(std::abs(heap::geometric_call(1.5)(x) - 0.5) < 1e-14);
  CHECK(std::abs(heap::product_put(10)(x) - 2) < 1e-14);
  CHECK(std::abs(heap::geometric_put(4001)(std::vector<double>(500, 4000)) - 1) < 1e-9);  // the product overflows
}

TEST_CASE("a bad problem is refused with the argument's name") {
  using heap::test::mentions;
  const heap::Function g = heap::logistic(0);
  const auto make = [&](const auto& equation, heap::Domain domain) { return heap::Problem{equation, g, domain}; };
  CHECK_THROWS_WITH(make(heap::Heat{0}, {1}), mentions("dim"));
  CHECK_THROWS_WITH(make(heap::Heat{2}, {0}), mentions("horizon"));
  CHECK_THROWS_WITH(make(heap::Heat{2}, {std::nan("")}), mentions("horizon"));
  CHECK_THROWS_WITH(make(heap::Heat{2}, {1, {1, -1}}), mentions("region"));
  CHECK_THROWS_WITH(make(heap::Heat{2, -1}, {1}), mentions("diffusivity"));
  CHECK_THROWS_WITH(make(heap::ReactionDiffusion{2, HUGE_VAL}, {1}), mentions("kappa"));
  CHECK_THROWS_WITH(make(heap::BlackScholes{2}, {1, {0, 1}}), mentions("region must be positive"));
  CHECK_THROWS_WITH(make(heap::BlackScholes{.dim = 5, .correlation = -0.3}, {1, {1, 2}}), mentions("correlation"));
  CHECK_THROWS_WITH((heap::Problem{heap::Heat{2}, nullptr, {1}}), mentions("initial condition"));
  CHECK_THROWS_WITH(make(heap::Heat{2}, {1}).subject_to(at_least(heap::derivative(2), 0.0)), mentions("axis"));
  CHECK_THROWS_WITH(heap::rate_at_most(std::nan("")), mentions("limit"));
  CHECK_THROWS_WITH(heap::obstacle().on(0, {1, 0}), mentions("interval"));
}
