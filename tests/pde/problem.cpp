#include <heap/finance/option.hpp>
#include <heap/finance/payoffs.hpp>
#include <heap/pde/models/black_scholes.hpp>
#include <heap/pde/models/burgers.hpp>
#include <heap/pde/models/heat.hpp>
#include <heap/pde/models/initial.hpp>
#include <heap/pde/models/reaction_diffusion.hpp>
#include <heap/pde/problem.hpp>
#include <heap/pde/setting.hpp>

#include <support/catch.hpp>

#include <array>

namespace {

using Exact = std::function<double(heap::Point, double)>;

/// ∂t u − F[u] for a function of three coordinates, every derivative by finite differences.
template <heap::Equation E>
double defect_of(const E& equation, const Exact& u, const std::array<double, 3>& x, double t) {
  using V = heap::detail::Lane<double>;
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
  const heap::detail::PointState<V> at{
      3, t, u(x, t), second * heap::square(diffusion.scales[0]) / 2, {x.data(), 1}, {gradient.data(), 1}};
  const heap::detail::Bytecode rhs = lower(heap::detail::record_equation(equation).rhs);
  return (u(x, t + h) - u(x, t - h)) / (2 * h) - run_rhs(heap::detail::host_interpreter<V>(rhs), at)[0];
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

TEST_CASE("an unset drift follows the rate") {
  CHECK(heap::BlackScholes{.dim = 1, .rate = 0.05}.drift() == 0.05);
  CHECK(heap::BlackScholes{.dim = 1, .mu = 0, .rate = 0.05}.drift() == 0);
  // The asset itself is then worth its price at all times.
  CHECK(std::abs(defect_of(
            heap::BlackScholes{.dim = 3, .rate = 0.05}, [](heap::Point y, double) { return y[1]; }, {0.3, 0.8, 1.1},
            0.4)) < 1e-8);
}

TEST_CASE("a market's number that is likely a percentage is named as one") {
  using heap::test::mentions;
  const auto problem = [](const auto& equation) {
    return heap::Problem{equation, heap::max_call(100), {1, {90, 110}}};
  };
  CHECK_THROWS_WITH(problem(heap::BlackScholes{.dim = 1, .rate = 4}), mentions("rate is 4") && mentions("write 0.04"));
  CHECK_THROWS_WITH(problem(heap::BlackScholes{.dim = 1, .mu = -3}), mentions("drift is -3") && mentions("percentage"));
  CHECK_THROWS_WITH(problem(heap::BlackScholes{.dim = 1, .volatility = 25}), mentions("volatility is 25"));
  CHECK_THROWS_WITH(heap::RiskNeutral({{100}, 25}), mentions("volatilities is 25") && mentions("write 0.25"));
  CHECK_THROWS_WITH(heap::RiskNeutral({{100}, 0.2, 2}), mentions("dividends is 2"));
  CHECK_THROWS_WITH(heap::RiskNeutral({{100}, 0.2, 0, 0, 4}), mentions("rate is 4"));
  CHECK_THROWS_WITH(problem(heap::FormulaEquation{.dim = 1, .sigma = 25, .lognormal = true, .rhs = "diffusion"}),
                    mentions("0.25 is 25%"));
  CHECK_NOTHROW(heap::RiskNeutral({{100}, 2.5, 0.1, 0, 0.6}));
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
  CHECK_THROWS_WITH(make(heap::Heat{2}, {-1}), mentions("horizon"));
  CHECK_THROWS_WITH(make(heap::Heat{2}, {std::nan("")}), mentions("horizon"));
  CHECK_THROWS_WITH(make(heap::Heat{2}, {1, {1, -1}}), mentions("region"));
  CHECK_THROWS_WITH(make(heap::Heat{2, -1}, {1}), mentions("diffusivity"));
  CHECK_THROWS_WITH(make(heap::ReactionDiffusion{2, HUGE_VAL}, {1}), mentions("kappa"));
  CHECK_THROWS_WITH(make(heap::BlackScholes{2}, {1, {0, 1}}), mentions("region must be positive"));
  CHECK_THROWS_WITH(make(heap::BlackScholes{.dim = 5, .correlation = -0.3}, {1, {1, 2}}), mentions("correlation"));
  CHECK_THROWS_WITH((heap::Problem{heap::Heat{2}, {}, {1}}), mentions("initial condition"));
  CHECK_THROWS_WITH(make(heap::Heat{2}, {1}).subject_to(at_least(heap::derivative(2), 0.0)), mentions("axis"));
  CHECK_THROWS_WITH(heap::rate_at_most(std::nan("")), mentions("limit"));
  CHECK_THROWS_WITH(heap::obstacle().on(0, {1, 0}), mentions("interval"));
}
