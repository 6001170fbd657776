#include <heap/reference/closed_forms.hpp>
#include <heap/reference/least_asset.hpp>

#include <support/catch.hpp>

#include <cmath>
#include <vector>

using namespace heap;
using namespace heap::reference;
using heap::test::mentions;

namespace {

/// ∂t u, Σ ∂i u and Δu of a solution that is given for each time, by central differences.
struct Differenced {
  double u;
  double rate;
  double slopes = 0;
  double laplacian = 0;

  template <class At>
  Differenced(const At& at, double t, std::vector<double> x)
      : u(at(t)(x)), rate((at(t + 1e-6)(x) - at(t - 1e-6)(x)) / 2e-6) {
    constexpr double h = 1e-3;
    for (double& coordinate : x) {
      coordinate += h;
      const double above = at(t)(x);
      coordinate -= 2 * h;
      const double below = at(t)(x);
      coordinate += h;
      slopes += (above - below) / (2 * h);
      laplacian += (above + below - 2 * u) / (h * h);
    }
  }
};

}  // namespace

TEST_CASE("closed forms start from g and obey their equations") {
  const std::vector x{0.3, -0.6, 0.2};
  const auto heat = [](double t) { return heat_mode({3, 0.7}, t, 0.8, 2); };
  CHECK(heat(0)(x) == sine_product(0.8, 2)(x));
  const Differenced mode(heat, 0.02, x);
  CHECK(std::abs(mode.rate - 0.7 * mode.laplacian) < 1e-4);

  const auto burgers = [](double t) { return burgers_front({3}, t, 0.2); };
  CHECK(burgers(0)(x) == logistic(0.2)(x));
  const Differenced front(burgers, 0.1, x);
  CHECK(std::abs(front.rate - 4.5 * front.laplacian - 3 * (front.u - 5.0 / 6) * front.slopes) < 1e-6);

  const auto reaction = [](double t) { return reaction_wave({3, 0.9}, t); };
  CHECK(reaction(0)(x) == sine_wave(1.9)(x));
  const Differenced wave(reaction, 0.4, x);
  CHECK(std::abs(wave.rate - wave.laplacian / 2) < 1e-6);
}

TEST_CASE("Cole-Hopf gives the front, and solves Burgers where the front does not keep its shape") {
  const std::vector x{0.3, -0.6, 0.9};
  const auto profile = [](double y) { return 1 / (1 + std::exp(-0.2 - y)); };
  CHECK(std::abs(cole_hopf({3}, 0.3, profile)(x) - burgers_front({3}, 0.3, 0.2)(x)) < 1e-10);

  const auto steep = [](double t) { return cole_hopf({3, 0.5, 2}, t, [](double y) { return std::sin(2 * y); }); };
  const Differenced at(steep, 0.3, x);
  CHECK(std::abs(at.rate) > 0.1);
  CHECK(std::abs(at.rate - 0.125 * at.laplacian - 2 * (at.u - 5.0 / 6) * at.slopes) < 1e-4);
  CHECK(std::abs(steep(1e-7)(x) - std::sin(0.4)) < 1e-5);
}

TEST_CASE("the geometric option has the textbook price, and deltas that are its slopes") {
  const BlackScholes single{.dim = 1, .mu = 0.05, .rate = 0.05};
  CHECK(std::abs(geometric_option(single, 1, Right::call, 100, std::vector{100.0}).price - 10.4506) < 1e-4);
  CHECK(std::abs(geometric_option(single, 1, Right::put, 100, std::vector{100.0}).price - 5.5735) < 1e-4);

  const BlackScholes market{.dim = 3, .correlation = 0.4};
  for (const Right right : {Right::call, Right::put}) {
    const auto price = [&](double second) {
      return geometric_option(market, 2, right, 95, std::vector{90.0, second, 110.0});
    };
    CHECK(std::abs(price(100).deltas[1] - (price(100.01).price - price(99.99).price) / 0.02) < 1e-7);
  }
}

TEST_CASE("the least of two assets is Margrabe's price, and of a hundred with default risk the published one") {
  const BlackScholes pair{.dim = 2};
  const double spread = 0.2 * std::sqrt(2.0);
  const double upper = std::log(100 / 90.0) / spread + spread / 2;
  const double exchange = 100 * detail::normal_cdf(upper) - 90 * detail::normal_cdf(upper - spread);
  CHECK(std::abs(least_asset(pair, 1, 0.5, std::vector{100.0, 90.0}).value - 0.5 * (100 - exchange)) < 1e-8);

  const auto [value, error] =
      least_asset({.dim = 100, .default_risk = true}, 1, 1, std::vector(100, 100.0), {.samples = 300});
  CHECK(error < 0.01);
  CHECK(std::abs(value - 57.300) < 0.03);
}

TEST_CASE("closed forms refuse what they do not cover") {
  const std::vector x{100.0, 100.0};
  CHECK_THROWS_WITH(heat_mode({3}, 0.1, 1)(x), mentions("2 coordinates"));
  CHECK_THROWS_WITH(heat_mode({3}, -1, 1), mentions("t must"));
  CHECK_THROWS_WITH(burgers_front({3, 1, 1}, 0.1, 0), mentions("sigma"));
  CHECK_THROWS_WITH(cole_hopf({2}, 0.1, [](double y) { return y; })(x), mentions("bound"));
  CHECK_THROWS_WITH(geometric_option({.dim = 2, .default_risk = true}, 1, Right::put, 1, x), mentions("default_risk"));
  CHECK_THROWS_WITH(geometric_option({.dim = 2}, 1, Right::put, 1, std::vector{1.0, 0.0}), mentions("price"));
  CHECK_THROWS_WITH(least_asset({.dim = 2, .correlation = 0.1}, 1, 1, x), mentions("correlation"));
}
