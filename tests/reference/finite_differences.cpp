#include <heap/finance/payoffs.hpp>
#include <heap/reference/closed_forms.hpp>
#include <heap/reference/finite_differences.hpp>

#include <support/catch.hpp>

#include <cmath>
#include <vector>

using namespace heap;
using namespace heap::reference;
using heap::test::mentions;

namespace {

struct Uneven {
  int dim;
  static Diffusion diffusion() { return isotropic(1); }
  auto rhs(const auto& at) const { return (1 + square(at.x(1))) * at.diffusion; }
};

}  // namespace

TEST_CASE("finite differences are of second order, and know their error") {
  const std::vector x{0.3, -0.6, 0.9, 0.1};
  const Problem problem{ReactionDiffusion{4}, sine_wave(1.6), {.horizon = 1}};
  const double exact = reaction_wave(ReactionDiffusion{4}, 1)(x);
  const Estimate coarse = finite_differences(problem, {along_diagonal(4)}, {.nodes = 128})(x);
  const Estimate fine = finite_differences(problem, {along_diagonal(4)}, {.nodes = 256})(x);
  CHECK(std::abs(std::log2((coarse.value - exact) / (fine.value - exact)) - 2) < 0.4);
  CHECK(std::abs(fine.error / std::abs(fine.value - exact) - 1) < 0.4);
}

TEST_CASE("finite differences follow a nonlinear front") {
  const std::vector x{0.3, -0.6, 0.9};
  const Burgers burgers{3, 1, 2};
  const auto profile = [](double y) { return std::tanh(2 * y); };
  const Problem problem{burgers, [&](Point at) { return profile(detail::average(at)); }, {.horizon = 0.2}};
  const Estimate found = finite_differences(problem, {along_diagonal(3)}, {.nodes = 256})(x);
  CHECK(std::abs(found.value - cole_hopf(burgers, 0.2, profile)(x)) < 1e-3);
}

TEST_CASE("finite differences on a plane wrap around, and see correlation") {
  const std::vector x{0.97, -2.6, 0.9};
  const Problem heat{Heat{3}, sine_product(1, 2), {.horizon = 0.01}};
  const Estimate mode = finite_differences(heat, {along_axis(3, 0), along_axis(3, 1)}, {.nodes = 64})(x);
  CHECK(std::abs(mode.value / heat_mode(Heat{3}, 0.01, 1, 2)(x) - 1) < 1e-3);

  const std::vector prices{95.0, 108.0};
  const BlackScholes market{.dim = 2, .correlation = 0.5};
  const Problem put{market, geometric_put(100), {1, {90, 110}}};
  const double exact = geometric_option(market, 1, Right::put, 100, prices).price;
  const Estimate price = finite_differences(put, {along_axis(2, 0), along_axis(2, 1)}, {.nodes = 64})(prices);
  CHECK(std::abs(price.value / exact - 1) < 0.02);
}

TEST_CASE("finite differences impose bounds on the rate and on the state") {
  const std::vector x{0.3};
  const Problem heat{Heat{1}, sine_product(1), {.horizon = 0.01}};
  const auto at_x = [&](const auto& problem) { return finite_differences(problem, {{1.0}}, {.nodes = 64})(x).value; };
  CHECK(std::abs(at_x(heat.subject_to(rate_at_most(-20))) - (sine_product(1)(x) - 0.2)) < 1e-5);
  CHECK(at_x(heat.subject_to(rate_at_most(20))) == at_x(heat));
  const auto ramp = [](Point, double t) { return 2000 * t; };
  CHECK(std::abs(at_x(heat.subject_to(rate_equal_to(ramp))) - (sine_product(1)(x) + 0.1)) < 1e-5);
  CHECK(std::abs(at_x(heat.subject_to(at_most(0.5).on(0, {0, 0.9}))) - 0.5) < 0.1);
  CHECK(at_x(heat.subject_to(at_most(0.5).on(0, {-0.9, 0}))) == at_x(heat));

  // The American put of Longstaff and Schwartz's first row, which is 4.4867 with exercise at any time.
  const Problem put{BlackScholes{.dim = 1, .mu = 0.06, .rate = 0.06}, geometric_put(40), {1, {36, 36}}};
  const auto american = finite_differences(put.subject_to(obstacle()), {{1.0}}, {.nodes = 256});
  CHECK(std::abs(american(std::vector{36.0}).value - 4.4867) < 2e-3);
}

TEST_CASE("finite differences refuse a problem that does not reduce") {
  const Problem wave{ReactionDiffusion{3}, sine_wave(1.6), {.horizon = 0.1}};
  CHECK_THROWS_WITH(finite_differences(wave, {along_axis(3, 0)}), mentions("initial condition varies across"));
  const Problem flat{ReactionDiffusion{3}, [](Point) { return 1.5; }, {.horizon = 0.1}};
  CHECK_THROWS_WITH(finite_differences(flat, {along_axis(3, 0)}), mentions("equation varies across"));
  const auto kinked = [](Point x) { return x[0] + std::max(x[1] - 140, 0.0); };
  CHECK_THROWS_WITH(finite_differences(Problem{Uneven{2}, kinked, {1, {50, 150}}}, {along_axis(2, 0)}),
                    mentions("initial condition varies across"));
  CHECK_THROWS_WITH(finite_differences(Problem{Uneven{2}, sine_product(1, 1), {.horizon = 1}}, {along_axis(2, 0)}),
                    mentions("equation varies across"));
  CHECK_THROWS_WITH(finite_differences(wave, {along_diagonal(3), along_axis(3, 0)}), mentions("orthogonal"));
  CHECK_THROWS_WITH(finite_differences(wave, {along_diagonal(2)}), mentions("2 coordinates"));
  CHECK_THROWS_WITH(finite_differences(wave, {along_diagonal(3)}, {.nodes = 100}), mentions("nodes"));
  CHECK_THROWS_WITH(finite_differences(wave.subject_to(theta_floor(0, 1)), {along_diagonal(3)}), mentions("curvature"));
  CHECK_THROWS_WITH(finite_differences(wave.subject_to(at_least(derivative(0), 0)), {along_diagonal(3)}),
                    mentions("cannot impose"));
  CHECK_THROWS_WITH(finite_differences(wave, {along_diagonal(3)}, {.nodes = 64})(std::vector(3, 50.0)),
                    mentions("outside the grid"));
}
