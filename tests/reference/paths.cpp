#include <heap/finance/payoffs.hpp>
#include <heap/reference/closed_forms.hpp>
#include <heap/reference/deep_bsde.hpp>
#include <heap/reference/feynman_kac.hpp>

#include <support/catch.hpp>

#include <cmath>
#include <vector>

using namespace heap;
using namespace heap::reference;
using heap::test::mentions;

namespace {

/// ∂t u = ½ Δu − Σ x_i ∂i u − t u + t e^(−t²/2), with a drift that it does not declare. From g = x₀ the solution is
/// (x₀ e^−t + t²/2) e^(−t²/2).
struct Reverting {
  int dim;
  static Diffusion diffusion() { return isotropic(1); }
  auto rhs(const auto& at) const {
    return at.diffusion - at.sum([&](int i) { return at.x(i) * at.gradient(i); }) - at.t * at.u +
           at.t * exp(-0.5 * at.t * at.t);
  }
};

/// σ = t x, so from g = x² the solution is x² e^(t³/3).
struct Swelling {
  int dim;
  double weight = 1;
  auto diffusion(const auto& at, int i) const { return at.t * at.x(i); }
  auto rhs(const auto& at) const { return weight * at.diffusion; }
};

/// ∂t u = ½ Δu − ½ |∇u|², which is the heat equation in e^−u.
struct Control {
  int dim;
  static Diffusion diffusion() { return isotropic(1); }
  auto rhs(const auto& at) const {
    return at.diffusion - 0.5 * at.sum([&](int i) { return square(at.gradient(i)); });
  }
};

struct Saturating {
  int dim;
  static Diffusion diffusion() { return isotropic(1); }
  auto rhs(const auto& at) const { return at.diffusion + 1 - square(at.u); }
};

}  // namespace

TEST_CASE("Feynman-Kac scatters about the exact price by its standard error") {
  const std::vector x{90.0, 100.0, 115.0};
  const auto market = BlackScholes{.dim = 3, .mu = 0.01, .rate = 0.06, .correlation = 0.5};
  const Problem problem{market, geometric_call(100), {2, {90, 115}}};
  const double exact = geometric_option(market, 2, Right::call, 100, x).price;
  detail::SampleMean scores;
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    const auto [value, error] = feynman_kac(problem, x, {.paths = 1000, .time_steps = 1, .seed = seed});
    scores.add((value - exact) / error);
  }
  CHECK(std::abs(scores.mean()) < 0.5);
  CHECK(std::abs(scores.deviation() - 1) < 0.3);
}

TEST_CASE("Feynman-Kac takes sources, discounts, and coefficients that vary") {
  const Problem reverting{Reverting{2}, [](Point x) { return x[0]; }, {.horizon = 1}};
  const Estimate first = feynman_kac(reverting, std::vector{1.5, 0.0}, {.paths = 4000});
  CHECK(first.error < 0.01);
  CHECK(std::abs(first.value - (1.5 * std::exp(-1) + 0.5) * std::exp(-0.5)) < 4 * first.error);

  const Problem swelling{Swelling{1}, [](Point x) { return x[0] * x[0]; }, {.horizon = 1}};
  const Estimate second = feynman_kac(swelling, std::vector{1.0}, {.paths = 10000});
  CHECK(second.error < 0.03);
  CHECK(std::abs(second.value - std::exp(1.0 / 3)) < 4 * second.error);
}

TEST_CASE("deep BSDE solves an equation that is nonlinear in the gradient") {
  const std::vector x{1.0, 0.5};
  const Problem problem{Control{2}, [](Point at) { return (square(at[0]) + square(at[1])) / 2; }, {.horizon = 0.5}};
  const DeepBsdeResult result = deep_bsde(problem, x, {.time_steps = 8, .iterations = 300, .width = 8});
  const double exact = 1.25 / 2 / 1.5 + std::log(1.5);  // the heat equation alone would give 1.125
  CHECK(std::abs(result.value - exact) < 0.03);
  CHECK(std::abs(result.gradient[0] - 1 / 1.5) < 0.1);
  CHECK(result.mismatch < 0.4);
}

TEST_CASE("the methods on paths refuse what they cannot represent") {
  const std::vector x{100.0, 100.0};
  const Problem risky{BlackScholes{.dim = 2, .default_risk = true}, min_asset(), {1, {90, 110}}};
  CHECK_THROWS_WITH(feynman_kac(risky, x), mentions("linear"));
  CHECK_THROWS_WITH(feynman_kac(Problem{Control{2}, min_asset(), {.horizon = 1}}, x), mentions("linear"));
  const Problem from_zero{Saturating{2}, [](Point) { return 0.0; }, {.horizon = 1}};
  CHECK_THROWS_WITH(feynman_kac(from_zero, x), mentions("linear"));
  CHECK_THROWS_WITH(feynman_kac(risky, x, {.paths = 1}), mentions("paths"));
  CHECK_THROWS_WITH(deep_bsde(risky.subject_to(obstacle()), x), mentions("constraints"));
  CHECK_THROWS_WITH(deep_bsde(risky, std::vector{100.0, -1.0}), mentions("positive price"));
  CHECK_THROWS_WITH(deep_bsde(risky, x, {.iterations = 0}), mentions("iterations"));
  CHECK_THROWS_WITH(deep_bsde(Problem{Swelling{2, 3}, min_asset(), {.horizon = 1}}, x), mentions("at.diffusion"));
}
