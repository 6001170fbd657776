#include <heap/reference.hpp>
#include <support/catch.hpp>
#include <support/quick_solve.hpp>

namespace solved_events_test {

using heap::Event;
using heap::Problem;
using heap::test::mentions;

/// A wave decays, is squared at t = 0.2 into one of twice the frequency, and at t = 0.4 is moved and raised by x[0].
Problem wave() {
  return Problem{heap::FormulaEquation{.dim = 1, .sigma = 1, .rhs = "diffusion"}, "sin(x[0])", {.horizon = 0.5}}
      .with_event({{0.2}, "u * u"})
      .with_event(Event({0.4}, "u + t * x[0]").read_at("x[i] + 0.5"));
}

double exact(double x, double t) {
  if (t < 0.2) return std::exp(-t / 2) * std::sin(x);
  const double squared = std::exp(-0.2) * (1 - std::exp(-2 * (t - 0.2)) * std::cos(2 * (x + (t >= 0.4 ? 0.5 : 0)))) / 2;
  return squared + (t >= 0.4 ? 0.4 * x : 0);
}

TEST_CASE("the field and the answers follow events that are not linear, and that move the point") {
  const heap::Solution solution = heap::solve(wave(), heap::test::quick());
  const std::vector<double> x{0.7};
  for (const double t : {0.1, 0.2, 0.3, 0.4, 0.5}) {
    CAPTURE(t);
    CHECK(solution.value(x, t) == Approx(exact(0.7, t)).margin(0.02));
    CHECK(solution.gradient(x, t)[0] == Approx((exact(0.701, t) - exact(0.699, t)) / 0.002).margin(0.06));
  }
  CHECK(solution.value(x, 0.2) == Approx(heap::square(solution.value(x, 0.2 - 1e-7))).epsilon(1e-5));
  CHECK(solution.value(x, 0.3 - 0.1) == solution.value(x, 0.2));
  for (const double t : {0.4, 0.5}) {
    const heap::Answers answers = solution.at(x, {.time = t});
    CHECK(std::abs(answers.values[0] - exact(0.7, t)) < 1.5 * answers.errors[0]);
    CHECK(answers.errors[0] < 5e-3);
  }
}

TEST_CASE("so do equal steps on a network, and an event at the horizon") {
  heap::SolveOptions options = heap::test::quick();
  options.time_steps = 10;
  const heap::Solution solution = heap::solve(wave().with_event({{0.5}, "u + 1"}), options);
  CHECK(solution.value(std::vector{0.7}) == Approx(exact(0.7, 0.5) + 1).margin(0.05));
  CHECK(std::isfinite(solution.rate(std::vector{0.7})));
}

TEST_CASE("what cannot follow an event says so") {
  const Problem rooted = Problem{heap::Heat{1}, "x[0]", {.horizon = 0.1}}.with_event({{0.05}, "sqrt(u)"});
  CHECK_THROWS_WITH(heap::solve(rooted, heap::test::quick()), mentions("the event at 0.05 gives"));
  CHECK_THROWS_WITH(heap::reference::feynman_kac(wave(), std::vector{0.0}), mentions("cannot follow events"));
  CHECK_THROWS_WITH(
      heap::train(heap::Family({}, [](heap::Parameters) { return wave(); }), {.ansatz = {.use_formula = false}}),
      mentions("events"));
}

}  // namespace solved_events_test
