#include <heap/design/structure.hpp>
#include <heap/finance/payoffs.hpp>
#include <heap/pde/models/black_scholes.hpp>
#include <heap/pde/models/burgers.hpp>
#include <heap/pde/models/heat.hpp>
#include <heap/pde/models/initial.hpp>
#include <heap/pde/problem.hpp>

#include <support/catch.hpp>

namespace {

heap::detail::Structure structure_of(const heap::Problem& problem) {
  const heap::detail::Setting* setting = &heap::detail::setting_of(problem);
  return heap::detail::Structure(std::span(&setting, 1));
}

/// x₁ moves x₀ and x₂ moves x₁, and there is a source along the last axis.
struct Cascade {
  int dim;
  static heap::Diffusion diffusion() { return heap::isotropic(1); }
  auto rhs(const auto& at) const {
    return at.diffusion + at.x(1) * at.gradient(0) + at.x(2) * at.gradient(1) + sin(at.x(dim - 1));
  }
};

}  // namespace

TEST_CASE("probing finds the one direction of a ridge") {
  const auto structure = structure_of(heap::Problem{heap::Burgers{12}, heap::logistic(0), {0.2}});
  REQUIRE(structure.directions().size() == 1);
  const std::vector<double> direction = structure.directions()[0];
  for (const double entry : direction) CHECK(std::abs(std::abs(entry) - 1 / std::sqrt(12.0)) < 1e-8);
  const heap::Domain prices{1, {90, 110}};
  CHECK(structure_of(heap::Problem{heap::BlackScholes{12}, heap::geometric_put(100), prices}).directions().size() == 1);
}

TEST_CASE("probing keeps the directions that the equation and the constraints bring in") {
  const heap::Problem problem{Cascade{8}, [](heap::Point x) { return std::tanh(x[0]); }, {1}};
  CHECK(structure_of(problem).axes() == std::vector{0, 1, 2, 7});
  CHECK(structure_of(problem).directions().size() == 4);
  const auto bounded =
      problem.subject_to(at_least(heap::identity(), [](heap::Point x) { return x[4] - 9; }).on(5, {0, 1}));
  CHECK(structure_of(bounded).axes() == std::vector{0, 1, 2, 4, 5, 7});
  CHECK(structure_of(heap::Problem{heap::Heat{9}, heap::sine_product(1, 2), {1}}).axes() == std::vector{0, 1});
}

TEST_CASE("probing respects faces, and levels that change later") {
  const heap::Problem box{heap::Heat{6}, [](heap::Point x) { return x[1] * x[1]; }, {1, {0, 1}}};
  const auto insulated = box.subject_to(heap::neumann(0));
  CHECK(structure_of(insulated).axes() == std::vector{1});
  CHECK(structure_of(insulated.subject_to(heap::dirichlet(0).on_faces(4))).axes() == std::vector{1, 4});
  const auto later = [](heap::Point x, double t) { return t * x[3] - 9; };
  CHECK(structure_of(insulated.subject_to(heap::at_least(later))).axes() == std::vector{1, 3});

  const heap::Problem even{heap::Heat{6}, heap::logistic(0), {1, {0, 1}}};
  const auto walled = even.subject_to(heap::neumann(0));
  CHECK(structure_of(walled).directions().size() == 6);
  CHECK(structure_of(walled).is_exchangeable());
  CHECK(!structure_of(walled).is_radial());
  CHECK(!structure_of(walled.subject_to(heap::dirichlet(0).on_face(2, heap::Side::upper))).is_exchangeable());
}

TEST_CASE("probing finds a direction that matters at few points, or only faintly") {
  const int axis = GENERATE(range(1, 6));
  const auto rare = [axis](heap::Point x) { return x[0] + heap::square(std::max(x[axis] - 0.97, 0.0)); };
  const auto faint = [axis](heap::Point x) { return x[0] + 1e-5 * std::max(x[axis] - 0.5, 0.0); };
  for (const heap::Function& g : {heap::Function(rare), heap::Function(faint)}) {
    const auto structure = structure_of(heap::Problem{heap::Burgers{6, 1e-3, 0}, g, {1}});
    CHECK(structure.axes() == std::vector{0, axis});
    CHECK(structure.directions().size() == 2);
  }
}

TEST_CASE("probing finds the axis of a jump") {
  const auto digital = [](heap::Point x) { return x[3] > 100 ? 1.0 : 0.0; };
  const auto structure = structure_of(heap::Problem{heap::BlackScholes{5}, digital, {1, {90, 110}}});
  CHECK(structure.axes() == std::vector{3});
  CHECK(structure.directions().size() == 1);
}

TEST_CASE("a problem is exchangeable only if all its parts are") {
  const heap::Problem basket{heap::BlackScholes{20}, heap::basket_call(100), {1, {90, 110}}};
  CHECK(structure_of(basket).is_exchangeable());
  CHECK(!structure_of(basket).is_low_dimensional());
  CHECK(!structure_of(basket.subject_to(heap::obstacle().on(3, {50, 100}))).is_exchangeable());
  const auto tilted = [](heap::Point x) { return heap::basket_call(100)(x) + 1e-3 * x[0]; };
  CHECK(!structure_of(heap::Problem{heap::BlackScholes{20}, tilted, {1, {90, 110}}}).is_exchangeable());
  CHECK(!structure_of(heap::Problem{Cascade{4}, heap::logistic(0), {1}}).is_exchangeable());
}

TEST_CASE("the sample has the drift and covariance of the equation's diffusion") {
  const heap::Problem problem{heap::BlackScholes{3, 0.5, 0, 0.4, 0.6}, heap::min_asset(), {2, {1, 1}}};
  const heap::detail::Sampler<double> sampler = heap::detail::setting_of(problem).sampler(0.5);
  heap::Tensor<double> y = heap::detail::sample(sampler, 1, 32768).coordinates;
  y = log(y);
  const double time = sampler.duration;  // the mean of a time that is uniform up to twice this
  const double drift = 0.5 - 0.08;
  const double from_drift = drift * drift * time * time * 4 / 3;
  CHECK(std::abs(time - 1.6) < 1e-12);
  CHECK(std::abs(mean(y) - drift * time) < 0.015);
  CHECK(std::abs(mean(square(y)) - from_drift - 0.16 * time) < 0.02);
  CHECK(std::abs(mean(square(y[0] - y[2])) - 2 * 0.16 * 0.4 * time) < 0.01);
}
