#include <heap/evolve/integrals/quadrature.hpp>

#include <support/catch.hpp>
#include <support/quick_solve.hpp>

#include <numbers>

namespace integral_test {

namespace hd = heap::detail;
using heap::Point;
using heap::test::error_in_region;
using heap::test::mentions;
using heap::test::quick;

constexpr double pi = std::numbers::pi;

/// ∂t u = ½ Δu − u on all of space.
struct Leak {
  int dim;
  static heap::Diffusion diffusion() { return heap::isotropic(1); }
  static auto rhs(const auto& at) { return at.diffusion - at.u; }
};

struct Bell {
  static auto forward(const auto& theta, const auto& x) {
    auto exponent = theta[0];
    for (int i = 0; i < x.size(); ++i) exponent -= square(x[i] - theta[1]) * exp(theta[2]);
    return exp(exponent);
  }
  static std::vector<double> start() { return {-1, 0.3, 0}; }
};

double kernel(Point x, double variance) {
  return std::exp(-std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / (2 * variance)) /
         std::pow(2 * pi * variance, static_cast<double>(x.size()) / 2);
}

double integral_of_initial(const heap::Problem& problem, const heap::Constraint& conserved) {
  return hd::Quadrature(hd::setting_of(problem), hd::Access::data(conserved), false, 4096, 1).level();
}

TEST_CASE("the quadrature finds a mass that lies far from the sample, has heavy tails, or is cut off") {
  const heap::Constraint mass = heap::conserved(heap::integral());
  const auto chain = [](Point x) {  // correlated, and narrow
    std::vector<double> steps(x.begin(), x.end());
    for (std::size_t i = 0; i < x.size(); ++i) steps[i] -= 1 + (i > 0 ? 0.6 * x[i - 1] : 0);
    return kernel(steps, 0.05);
  };
  CHECK(std::abs(integral_of_initial(heap::Problem{Leak{8}, chain, {1}}, mass) - 1) < 1e-3);
  const heap::Problem peak{Leak{1}, [](Point x) { return std::exp(-std::abs(x[0])); }, {1}};
  CHECK(std::abs(integral_of_initial(peak, mass) - 2) < 1e-3);
  CHECK(std::abs(integral_of_initial(peak, mass.on(0, {-HUGE_VAL, -1})) - std::exp(-1)) < 1e-3);
  const heap::Constraint moment = heap::conserved(heap::integral([](Point x) { return x[0]; })).on(0, {0, 2});
  CHECK(std::abs(integral_of_initial(peak, moment) - (1 - 3 * std::exp(-2))) < 1e-5);
  const heap::Problem waves{heap::Heat{6}, [](Point x) { return 1 + heap::sine_product(1, 3)(x); }, {1}};
  CHECK(std::abs(integral_of_initial(waves, mass) / 64 - 1) < 1e-3);
}

TEST_CASE("a density that leaks is rescaled to keep its mass, or stopped at a floor", "[long]") {
  const heap::Problem leak{Leak{2}, [](Point x) { return kernel(x, 0.5); }, {1}};
  heap::SolveOptions options = quick();
  options.ansatz.own = Bell{};
  const auto error = [&](const heap::Constraint& constraint, double mass) {
    const heap::Solution solution = solve(leak.subject_to(constraint), options);
    CHECK(solution.report().violations[0].largest < 2e-3);
    return error_in_region(leak, solution, [=](Point x) { return mass * kernel(x, 1.5); });
  };
  CHECK(error(heap::conserved(heap::integral()), 1) < 2e-3);
  CHECK(error(heap::at_least(heap::integral(), 0.6), 0.6) < 2e-3);
  CHECK(error(heap::at_most(heap::integral(), 1.5), std::exp(-1)) < 2e-3);
  options.method = heap::Method::apdhg;
  CHECK(error(heap::equal_to(heap::integral(), 1), 1) < 0.01);

  const heap::Solution free = solve(leak, options);
  CHECK(std::abs(free.violation(heap::equal_to(heap::integral(), 1)).largest - (1 - std::exp(-1))) < 5e-3);
  CHECK(free.report().error_estimate < 0.01);
  CHECK_THROWS_WITH(solve(leak.subject_to(heap::at_least(heap::integral(), 2))
                              .subject_to(heap::conserved(heap::integral()).on(0, {0, 1}))
                              .subject_to(heap::at_most(heap::integral(), 1.5))),
                    mentions("by 0.5 in the integral"));
}

TEST_CASE("a network keeps a mass on all of space, whatever its tails do") {
  const auto problem =
      heap::Problem{Leak{1}, [](Point x) { return kernel(x, 0.2); }, {1}}.subject_to(heap::conserved(heap::integral()));
  CHECK(error_in_region(problem, solve(problem, quick()), [](Point x) { return kernel(x, 1.2); }) < 0.02);
}

TEST_CASE("an own ansatz finds a narrow density that its start and nearly all points miss") {
  const auto narrow = [](double variance) {
    return [=](Point x) {
      std::vector<double> offsets(x.begin(), x.end());
      for (double& offset : offsets) offset += 0.8;
      return kernel(offsets, variance);
    };
  };
  heap::SolveOptions options = quick();
  options.ansatz.own = Bell{};
  const heap::Solution solution = solve(heap::Problem{Leak{12}, narrow(0.1), {0.1}}, options);
  const std::vector<double> centre(12, -0.8);
  CHECK(std::abs(solution.value(centre, 0) / narrow(0.1)(centre) - 1) < 0.01);
}

TEST_CASE("on a bounded set an integral adds an even source, which a bound on u diverts", "[long]") {
  const auto initial = [](Point x) { return 1 + std::sin(pi * x[0]); };
  const auto problem = heap::Problem{Leak{1}, initial, {0.2}}
                           .subject_to(heap::dirichlet(1))
                           .subject_to(heap::at_least(heap::integral(), 2.6).on(0, {-1, 1}))
                           .subject_to(heap::at_most(1.5));
  // Explicit differences, each step followed by the nearest u that has the mass and keeps under the cap.
  constexpr int cells = 50;
  constexpr int steps = 400;
  std::vector<double> u(cells + 1);
  for (int i = 0; i <= cells; ++i) u[i] = initial(std::vector{2.0 * i / cells - 1});
  for (int step = 0; step < steps; ++step) {
    const std::vector<double> old = u;
    heap::Interval source{0, 2};
    for (int halving = 0; halving < 30; ++halving) {
      const double added = (source.lower + source.upper) / 2;
      for (int i = 1; i < cells; ++i) {
        const double rate = (old[i - 1] - 2 * old[i] + old[i + 1]) * cells * cells / 8 - old[i];
        u[i] = std::min(old[i] + rate * 0.2 / steps + added, 1.5);
      }
      ((hd::total(u) - 1) * 2 / cells < 2.6 ? source.lower : source.upper) = added;
    }
  }
  const auto exact = [&](Point x) {
    const double place = (x[0] + 1) / 2 * cells;
    return std::lerp(u[static_cast<int>(place)], u[static_cast<int>(place) + 1], place - std::floor(place));
  };
  const heap::Solution solution = solve(problem, quick());
  CHECK(error_in_region(problem, solution, exact) < 0.02);
  CHECK_THAT(solution.report().warnings.back(), mentions("cannot be trusted"));
}

TEST_CASE("two integrals hold at once") {
  const auto wave = [](Point x) { return std::sin(pi * x[0]); };
  const auto initial = [&](Point x) { return 1 + wave(x) + std::cos(pi * x[0]); };
  const auto problem = heap::Problem{heap::Heat{1}, initial, {0.1}}
                           .subject_to(heap::conserved(heap::integral([=](Point x) { return 1 + wave(x); })))
                           .subject_to(heap::conserved(heap::integral()));
  const auto exact = [&](Point x) { return 1 + wave(x) + std::cos(pi * x[0]) * std::exp(-0.1 * pi * pi); };
  CHECK(error_in_region(problem, solve(problem, quick()), exact) < 5e-3);
}

}  // namespace integral_test
