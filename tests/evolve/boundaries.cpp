#include <heap/pde/constraints/stencils.hpp>

#include <support/catch.hpp>
#include <support/quick_solve.hpp>

#include <numbers>

namespace boundary_test {

using heap::Point;
using heap::Side;
using heap::test::error_in_region;
using heap::test::mentions;
using heap::test::quick;

heap::Problem box(int dim, const heap::Function& initial, double horizon = 0.1) {
  return {heap::Heat{dim}, initial, {horizon, {0, 1}}};
}

double zero(Point /*x*/) { return 0; }

/// ∂t u = ∂xx u on [0, 1] from zero, with u = left(t) at 0 and ∂x u = flux at 1, by explicit differences.
heap::Function rod(double (*left)(double), double flux, double floor, double horizon) {
  constexpr int cells = 50;
  constexpr int steps = 1000;
  const double ratio = horizon / steps * cells * cells;
  std::vector<double> u(cells + 2);
  for (int step = 1; step <= steps; ++step) {
    u[cells + 1] = u[cells - 1] + 2 * flux / cells;
    const std::vector<double> old = u;
    for (int i = 1; i <= cells; ++i) u[i] = std::max(old[i] + ratio * (old[i - 1] - 2 * old[i] + old[i + 1]), floor);
    u[0] = left(horizon * step / steps);
  }
  return [u](Point x) {
    const auto cell = static_cast<int>(x[0] * cells);
    return std::lerp(u[cell], u[cell + 1], x[0] * cells - cell);
  };
}

TEST_CASE("a rod with a moving value at one end and a flux at the other matches finite differences", "[long]") {
  const auto left = [](double t) { return 100 * std::sin(20 * t); };
  // The second axis is insulated, and probing leaves it out.
  const auto problem =
      box(2, zero)
          .subject_to(heap::neumann(0))
          .subject_to(heap::dirichlet([=](Point, double t) { return left(t); }).on_face(0, Side::lower))
          .subject_to(heap::neumann(-100).on_face(0, Side::upper));
  const heap::Solution solution = solve(problem, quick());
  const double error = error_in_region(problem, solution, rod(left, -100, -HUGE_VAL, 0.1));
  CHECK(error < 0.01);
  CHECK(solution.report().error_estimate < 0.02);
  CHECK_THAT(solution.report().ansatz, mentions("features, 1-"));
  CHECK(solution.report().violations[1].rms < 1);
}

TEST_CASE("a face that disagrees with the initial condition takes over, beside an obstacle", "[long]") {
  const auto problem = box(1, zero)
                           .subject_to(heap::dirichlet(-0.2).on_face(0, Side::lower))
                           .subject_to(heap::neumann(1).on_face(0, Side::upper))
                           .subject_to(heap::at_least(-0.2));
  const auto left = [](double /*t*/) { return -0.2; };
  CHECK(error_in_region(problem, solve(problem, quick()), rod(left, 1, -0.2, 0.1)) < 0.03);
}

TEST_CASE("A-PDHG holds a box's faces too, and the estimate follows its error") {
  const auto exact = [](Point x, double t) { return x[0] * x[0] + x[1] + 2 * t; };
  const auto problem = box(2, [=](Point x) { return exact(x, 0); }).subject_to(heap::dirichlet(exact));
  heap::SolveOptions options = quick();
  options.method = heap::Method::apdhg;
  options.iterations = 60;
  const heap::Solution solution = solve(problem, options);
  const double error = error_in_region(problem, solution, [=](Point x) { return exact(x, 0.1); });
  CHECK(error < 0.02);
  CHECK(std::abs(std::log(solution.report().error_estimate / error)) < std::log(2));
}

TEST_CASE("one face makes a barrier: a down-and-out call matches its closed form") {
  const auto call = [](double spot) {
    const double d = std::log(spot / 100) / 0.2;
    const auto below = [](double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; };
    return spot * below(d + 0.1) - 100 * below(d - 0.1);
  };
  const auto problem =
      heap::Problem{heap::BlackScholes{1, 0, 0, 0.2}, heap::basket_call(100), {1, {90, 120}}}.subject_to(
          heap::dirichlet(0).on_face(0, Side::lower));
  const auto exact = [&](Point x) { return call(x[0]) - x[0] / 90 * call(90 * 90 / x[0]); };
  CHECK(error_in_region(problem, solve(problem, quick()), exact) < 0.01);
}

TEST_CASE("the faces of a box share one slab, and each gets its points") {
  namespace hd = heap::detail;
  const auto problem = box(40, zero).subject_to(heap::dirichlet(0));
  const hd::Setting& setting = hd::setting_of(problem);
  const hd::Stencils stencils(setting.constraints, setting);
  REQUIRE(stencils.slabs.size() == 2);
  hd::PointSet points = hd::sample(setting.sampler(0), 7, 160);
  CHECK(maximum(abs(points.coordinates - 0.5)) < 0.5);
  hd::Stencils::move(points, stencils.slabs[1], setting.sampler(0), 7);
  for (int axis = 0; axis < 40; ++axis) {
    CHECK(sum(points.coordinates[axis] <= 0) == 2);
    CHECK(sum(points.coordinates[axis] >= 1) == 2);
  }
}

TEST_CASE("boundary conditions that cannot hold are refused") {
  const auto walled = box(2, zero).subject_to(heap::dirichlet(0));
  CHECK_THROWS_WITH(walled.subject_to(heap::neumann(0)), mentions("both stated for every face"));
  CHECK_THROWS_WITH(walled.subject_to(heap::neumann(0).on_faces(2)), mentions("neumann: axis"));
  CHECK_THROWS_WITH(walled.subject_to(heap::neumann(0).on_faces(1)).subject_to(heap::dirichlet(1).on_faces(1)),
                    mentions("the lower face of x[1] has a condition already"));
  CHECK_THROWS_WITH(heap::dirichlet(0).on(0, {0, 1}), mentions("whole faces"));
  CHECK_THROWS_WITH(heap::at_least(0).on_faces(0), mentions("applies to dirichlet and neumann"));
  CHECK_THROWS_WITH(solve(box(2, zero).subject_to(heap::dirichlet(0).on_faces(0)), quick()),
                    mentions("needs a condition on every face"));
  CHECK_THROWS_WITH(solve(walled.subject_to(heap::at_least(-1).on(0, {2, 3})), quick()),
                    mentions("outside the boundary"));
  CHECK_THROWS_WITH(solve(walled.subject_to(heap::at_least([](Point, double t) { return t - 0.051; })), quick()),
                    mentions("infeasible at t = 0.052: at_least conflicts with the others by 0.001 in u"));
}

}  // namespace boundary_test
