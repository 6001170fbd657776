#include <heap/design/structure.hpp>
#include <heap/pde/equation/lambda_equation.hpp>
#include <heap/pde/models/initial.hpp>
#include <heap/pde/problem.hpp>
#include <heap/tensor/reduce.hpp>

#include <support/catch.hpp>

namespace dynamics_test {

using heap::Point;
using heap::Problem;
using heap::Tensor;
using heap::test::mentions;
namespace hd = heap::detail;

auto linear(int dim, const heap::Diffusion& diffusion) {
  return heap::equation(dim, diffusion, [](const auto& at) { return at.diffusion + at.drift; });
}

double squared_length(Point x) { return std::inner_product(x.begin(), x.end(), x.begin(), 0.0); }
double first_coordinate(Point x) { return std::tanh(x[0]); }

/// At time 0, when points have travelled for a time that is uniform up to 2.1 horizons.
Tensor<double> sample_of(const auto& problem, heap::Index count = 8192) {
  return hd::sample(hd::setting_of(problem).sampler(0), 1, count).coordinates;
}

hd::Structure structure_of(const auto& equation, const heap::Function& g, const heap::Region& region = {0.5, 1}) {
  const Problem problem{equation, g, {0.2, region}};
  const hd::Setting* setting = &hd::setting_of(problem);
  return hd::Structure(std::span(&setting, 1));
}

TEST_CASE("every way to state a constant diffusion gives the sample that covariance") {
  const heap::Matrix wanted{{4, 1, 3}, {1, 1, 0}, {3, 0, 3}};  // singular
  const double root = std::sqrt(3.0);
  for (const heap::Diffusion& diffusion :
       {heap::covariance(wanted), heap::diffusion_matrix({{1, root}, {1, 0}, {0, root}}),
        heap::correlated({2, 1, root}, {{1, 0.5, root / 2}, {0.5, 1, 0}, {root / 2, 0, 1}})}) {
    const std::vector<double> start{1, -2, 0};
    Tensor<double> x = sample_of(Problem{linear(3, diffusion), first_coordinate, {1, heap::Region::point(start)}});
    for (int i = 0; i < 3; ++i) {
      x[i] -= start[i];
      for (int j = 0; j <= i; ++j) CHECK(std::abs(mean(x[i] * x[j]) / 1.05 - wanted[i][j]) < 0.2);
    }
  }
}

TEST_CASE("the sample follows a drift for each axis, and a stiff state-dependent one") {
  const Tensor<double> drifted =
      sample_of(Problem{linear(2, heap::isotropic(0.1)).with_drift({1, -3}), first_coordinate, {1, {{0, 2}, {5, 5}}}});
  CHECK(std::abs(mean(drifted[0]) - 2.05) < 0.04);
  CHECK(std::abs(mean(drifted[1]) - 1.85) < 0.08);

  const auto reverting =
      linear(1, heap::isotropic(2)).with_drift([](const auto& at, int i) { return 40 * (3 - at.x(i)); });
  const Tensor<double> settled = sample_of(Problem{reverting, first_coordinate, {1, {3, 3}}}, 1024);
  CHECK(std::abs(mean(square(settled - 3)) / (4.0 / 80) - 1) < 0.25);

  const auto exploding =
      linear(1, heap::isotropic(1)).with_drift([](const auto& at, int i) { return exp(at.x(i) * 9); });
  CHECK_THROWS_WITH(sample_of(Problem{exploding, first_coordinate, {1}}, 32), mentions("do not stay finite"));
}

TEST_CASE("a user's sampler gives the points, and its slips are named") {
  const Problem problem{linear(2, heap::isotropic(1)), first_coordinate, {1}};
  const auto own = problem.sampled_by([](double t, heap::Draws& random, std::span<double> x) {
    x[0] = random.normal(5, 0.1);
    x[1] = t;
  });
  const hd::Setting& setting = hd::setting_of(own);
  const Tensor<double> x = hd::sample(setting.sampler(0.25), 1, 1024).coordinates;
  CHECK(std::abs(mean(square(x[0] - 5)) - 0.01) < 0.002);
  CHECK(maximum(abs(x[1] - 0.25)) == 0);
  CHECK(std::abs(setting.length_scale(0) - 0.1) < 0.02);
  const Tensor<double> wanted = hd::sample(setting.region_sampler(), 1, 64).coordinates;
  CHECK(maximum(abs(wanted)) <= 1);
  CHECK_THROWS_WITH(problem.sampled_by([](double, heap::Draws&, std::span<double> y) { y[0] = 1; }), mentions("x[1]"));
  CHECK_THROWS_WITH(problem.sampled_by(nullptr), mentions("sampler"));
}

TEST_CASE("probing claims no symmetry that the diffusion, the drift or the region breaks") {
  const auto even = linear(4, heap::isotropic(1));
  const auto shifted = [](Point x) { return squared_length(x) - 2 * x[1]; };
  CHECK(structure_of(even, squared_length).is_radial());
  CHECK(structure_of(even, squared_length).is_exchangeable());
  CHECK(structure_of(even, shifted).is_radial());
  CHECK(std::abs(structure_of(even, shifted).centre()[1] - 1) < 1e-7);
  CHECK(!structure_of(even, first_coordinate).is_radial());
  CHECK(!structure_of(even, squared_length, {{0, 1}, {0, 1}, {0, 1}, {0, 2}}).is_exchangeable());

  const auto breaks_both = [](const auto& equation) {
    const hd::Structure structure = structure_of(equation, squared_length);
    return structure.starts_radial() && !structure.is_radial() && !structure.is_exchangeable();
  };
  CHECK(breaks_both(linear(4, heap::diagonal({1, 1, 1, 1.01}))));
  CHECK(breaks_both(linear(4, heap::correlated(1, {{1, 0.1, 0, 0}, {0.1, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}))));
  CHECK(breaks_both(even.with_drift({0, 0, 0.01, 0})));
  for (const auto& equation : {linear(4, heap::correlated(1, 0.3)), even.with_drift(1.0)}) {
    CHECK(!structure_of(equation, squared_length).is_radial());
    CHECK(structure_of(equation, squared_length).is_exchangeable());
  }

  const auto reverting = even.with_drift([](const auto& at, int i) { return -at.x(i); });
  CHECK(structure_of(reverting, squared_length).is_radial());
  CHECK(!structure_of(reverting, shifted).is_radial());
  CHECK(structure_of(reverting, heap::logistic(0)).directions().size() == 1);
}

TEST_CASE("probing finds the axes that a state-dependent diffusion brings in, by a jump or in other units too") {
  const auto stochastic = linear(5, heap::isotropic(1)).with_diffusion([](const auto& at, int i) {
    return i == 0 ? 1 + square(at.x(2) / 1e4) : i == 2 ? select(at.x(4) > 0.7, 1e3, 2e3) : 1;
  });
  const heap::Region region{{0, 1}, {0, 1}, {0, 1e4}, {0, 1e-3}, {0, 1}};
  const hd::Structure structure = structure_of(stochastic, first_coordinate, region);
  CHECK(structure.directions().size() == 3);
  CHECK(structure.axes() == std::vector{0, 2, 4});
}

TEST_CASE("a bad matrix, drift or region is refused with the argument's name") {
  using heap::Correlation;
  CHECK_THROWS_WITH((Correlation{{1, 0.5}, {0.4, 1}}), mentions("correlation is not symmetric"));
  CHECK_THROWS_WITH((Correlation{{1, 0.5}, {0.5, 0.9}}), mentions("correlation must have a unit diagonal"));
  CHECK_THROWS_WITH((Correlation{{1, 0.5}, {0.5}}), mentions("correlation[1] has 1 entries"));
  CHECK_THROWS_WITH((Correlation{{1, std::nan("")}, {0, 1}}), mentions("correlation[0][1] must be finite"));
  CHECK_THROWS_WITH((Correlation{{1, 0.9, 0.9}, {0.9, 1, 0}, {0.9, 0, 1}}), mentions("correlation is not positive"));
  CHECK_THROWS_WITH((Correlation{{1, 1, 1}, {1, 1, 0.99}, {1, 0.99, 1}}), mentions("correlation is not positive"));
  CHECK_NOTHROW(Correlation{{1, -1, 0}, {-1, 1, 0}, {0, 0, 1}});
  CHECK_THROWS_WITH(heap::covariance({{1, 0}, {0, -1}}), mentions("covariance is not positive"));
  CHECK_THROWS_WITH(heap::diagonal({1, -1}), mentions("sigma"));

  const auto make = [](const auto& equation, const heap::Region& region = {0, 1}) {
    return Problem{equation, first_coordinate, {1, region}};
  };
  const auto even = linear(3, heap::isotropic(1));
  CHECK_THROWS_WITH(make(linear(3, heap::diagonal({1, 2}))), mentions("sigma has 2 entries"));
  CHECK_THROWS_WITH(make(linear(3, heap::covariance({{1, 0}, {0, 1}}))), mentions("has 2 rows"));
  CHECK_THROWS_WITH(make(even.with_drift({1, 2})), mentions("drift has 2 entries"));
  CHECK_THROWS_WITH(make(even, {{0, 1}, {0, 1}}), mentions("region has 2 intervals"));
}

TEST_CASE("a cap keeps its sign among the coefficients, on a subdomain too") {
  const Problem problem{linear(2, heap::isotropic(1)), first_coordinate, {1}};
  for (const heap::Constraint& cap : {heap::rate_at_most(0.3), heap::rate_at_most(0.3).on(0, {0, 1})}) {
    const auto capped = problem.subject_to(cap);
    CHECK(hd::setting_of(capped).coefficients().back().value == 0.3);
  }
}

}  // namespace dynamics_test
