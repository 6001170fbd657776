#include <heap/pde/equation/lambda_equation.hpp>
#include <heap/pde/models/initial.hpp>
#include <heap/pde/problem.hpp>
#include <heap/pde/setting.hpp>
#include <heap/tensor/reduce.hpp>
#include <support/catch.hpp>

#include <memory>

namespace formula_problems_test {

namespace hd = heap::detail;
using heap::FormulaEquation;
using heap::Problem;
using heap::test::mentions;

/// The sample, which follows the drift and σ, and then the right-hand side at its first points.
heap::Tensor<double> behaviour_of(const heap::RecordedEquation& equation) {
  const Problem problem{equation, "x[0]", {0.5, {0.5, 1}}};
  const hd::Setting& setting = hd::setting_of(problem);
  hd::PointSet points = hd::sample(setting.sampler(0), 1, 64);
  setting.rhs({problem.dim(), 0.3, 0.7, -1.1, std::as_const(points).packet(0), std::as_const(points).packet(32)})
      .store(points.row(0));
  return points.coordinates;
}

void check_same(const heap::RecordedEquation& text, const heap::RecordedEquation& code) {
  const heap::Tensor<double> stated = behaviour_of(text);
  const heap::Tensor<double> coded = behaviour_of(code);
  CHECK(maximum(abs(stated - coded)) < 1e-12);
}

TEST_CASE("an equation as text is the equation as code") {
  const heap::Matrix a{{-1, 0.5, 0}, {0.2, -2, 0.1}, {0.3, 0.3, -0.5}};
  const auto control = heap::equation(3, heap::diagonal({0.5, 0.2, 1}), [](const auto& at) {
    return at.diffusion + at.drift +
           at.sum([&](int i) { return square(at.x(i)) - square(at.gradient(i)); }) / 2 * exp(at.t);
  });
  check_same(
      FormulaEquation{.dim = 3,
                      .sigma = {0.5, 0.2, 1},
                      .drift = "pull",
                      .rhs = "diffusion + drift + 0.5 * (dot(x, x) - dot(du, du)) * exp(t)",
                      .definitions = {.constants = {{"A", a}}, .define = {{"pull", "dot(row, x)"}, {"row", "A[i]"}}}},
      control.with_drift([&](const auto& at, int i) { return at.sum([&](int j) { return a[i][j] * at.x(j); }); }));

  const auto pricing = [](const auto& at) { return at.diffusion + at.drift - 0.03 * at.u; };
  check_same(
      FormulaEquation{.dim = 2,
                      .sigma = "0.2 / x[i] + t",
                      .correlation = -0.7,
                      .drift = 0.03,
                      .lognormal = true,
                      .rhs = "diffusion + drift - 0.03 * u"},
      heap::equation(2, heap::lognormal(1, -0.7), pricing).with_drift(0.03).with_diffusion([](const auto& at, int i) {
        return 0.2 / at.x(i) + at.t;
      }));
}

TEST_CASE("a formula for sigma or the drift that does not vary is a constant one") {
  const FormulaEquation text{.dim = 3, .sigma = "0.5 * (i + 1)", .drift = "i - 1", .rhs = "diffusion + drift"};
  const auto rhs = [](const auto& at) { return at.diffusion + at.drift; };
  check_same(text, heap::equation(3, heap::diagonal({0.5, 1, 1.5}), rhs).with_drift({-1, 0, 1}));
}

TEST_CASE("an equation's name tells other formulas apart, but not other spacing or numbers") {
  const auto name = [](const std::string& rhs, const std::string& cost, double k) {
    return heap::RecordedEquation(
               FormulaEquation{.dim = 2, .sigma = 1, .rhs = rhs, .definitions = {{{"k", k}}, {{"cost", cost}}}})
        .name();
  };
  CHECK(name("diffusion+cost", "k*u", 1) == name(" diffusion + cost", "k * u", 2));
  CHECK(name("diffusion + cost", "k * u", 1) != name("diffusion - cost", "k * u", 1));
  CHECK(name("diffusion + cost", "k * u", 1) != name("diffusion + cost", "k / u", 1));
}

TEST_CASE("a problem refers to nothing that a recorded function has captured") {
  auto rate = std::make_unique<double>(2);
  const Problem problem{heap::equation(1, heap::isotropic(1), [&](const auto& at) { return *rate * at.u; }),
                        [&](const heap::Symbols& x) { return *rate * heap::logistic(0)(x); },
                        {1}};
  rate.reset();
  CHECK(problem.initial()(std::vector{0.0}) == 1);
  const double zero = 0;
  CHECK(hd::setting_of(problem).rhs(
            {1, 0, 3, 0, {std::vector(64, zero).data(), 0}, {std::vector(64, zero).data(), 0}})[0] == 6);
}

TEST_CASE("a generic lambda is a callback, which a recorded function cannot call") {
  const heap::Function callback = [](const auto& x) { return x[0] > 0 ? std::exp(x[0]) : 0; };
  CHECK(callback(std::vector{-1.0}) == 0);
  const heap::Function outer = [=](const heap::Symbols& x) { return callback(x); };
  CHECK_THROWS_WITH(outer(std::vector{1.0}), mentions("cannot call one that takes a heap::Point"));
}

}  // namespace formula_problems_test
