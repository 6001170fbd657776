#include <heap/qp/sparse_qp.hpp>

#include <support/catch.hpp>
#include <support/random_qp.hpp>

using namespace heap;
using namespace heap::test;

namespace {

/// The same program in other units: x_j = column_j x'_j, and row i multiplied by row_i.
SparseQp rescaled(SparseQp qp, std::uint64_t seed, double decades) {
  detail::Random random{seed};
  Numbers column(qp.c.size());
  Numbers row(qp.b.size());
  for (Numbers* scales : {&column, &row}) {
    for (double& scale : *scales) scale = std::pow(10, random.uniform(-decades, decades));
  }
  for (Triplet& e : qp.q) e.value *= column[e.row] * column[e.column];
  for (Triplet& e : qp.a) e.value *= row[e.row] * column[e.column];
  for (std::size_t i = 0; i < row.size(); ++i) qp.b[i] *= row[i];
  for (std::size_t j = 0; j < column.size(); ++j) {
    qp.c[j] *= column[j];
    qp.lower[j] /= column[j];
    qp.upper[j] /= column[j];
  }
  return qp;
}

void check_farkas(const SparseQp& qp, const QpSolution& solution) {
  REQUIRE(to_string(solution.report.status) == "infeasible");
  const Numbers& y = solution.certificate;
  REQUIRE(y.size() == qp.b.size());
  CHECK(std::all_of(y.begin() + qp.equalities, y.end(), [](double v) { return v >= 0; }));
  const Numbers aty = times(qp.a, y, qp.c.size(), true);
  double excess = dot_product(qp.b, y);
  for (std::size_t j = 0; j < aty.size(); ++j) {
    const double bound = aty[j] > 0 ? qp.upper[j] : qp.lower[j];
    if (std::isfinite(bound)) excess -= aty[j] * bound;
    CHECK((std::isfinite(bound) || std::abs(aty[j]) < 1e-7));
  }
  CHECK(excess > 1e-4);
  CHECK(std::abs(solution.report.conflict - excess) < 1e-9);
  CHECK(violation(qp, solution.x) >= excess - 1e-6);
}

void check_ray(SparseQp qp, const QpSolution& solution) {
  REQUIRE(to_string(solution.report.status) == "unbounded");
  const Numbers& d = solution.certificate;
  REQUIRE(d.size() == qp.c.size());
  CHECK(violation(qp, solution.x) < 1e-7);
  CHECK(dot_product(qp.c, d) < -1e-4);
  const Numbers qd = times(qp.q, d, d.size());
  CHECK(std::sqrt(dot_product(qd, qd)) < 1e-7);
  for (std::size_t j = 0; j < d.size(); ++j) CHECK((d[j] == 0 || std::isinf(d[j] > 0 ? qp.upper[j] : qp.lower[j])));
  qp.b.assign(qp.b.size(), 0);
  CHECK(violation(qp, d) < 1e-7);
}

/// Adds a row that contradicts a random combination of the others.
void contradict(SparseQp& qp, std::uint64_t seed) {
  detail::Random random{seed};
  Numbers weights(qp.b.size());
  for (double& weight : weights) weight = random.uniform();
  const Numbers row = times(qp.a, weights, qp.c.size(), true);
  for (Index j = 0; j < std::ssize(row); ++j) qp.a.push_back({std::ssize(qp.b), j, -row[j]});
  qp.b.push_back(0.5 - dot_product(weights, qp.b));
}

/// Adds a variable that undoes the first two in Q and A, and pays for going up with them.
void open_ray(SparseQp& qp) {
  const Index n = std::ssize(qp.c);
  for (const Triplet& e : std::vector(qp.q)) {
    if (e.row < 2) qp.q.insert(qp.q.end(), {{n, e.column, -e.value}, {e.column, n, -e.value}});
    if (e.row < 2 && e.column < 2) qp.q.push_back({n, n, e.value});
  }
  for (const Triplet& e : std::vector(qp.a)) {
    if (e.column < 2) qp.a.push_back({e.row, n, -e.value});
  }
  qp.c.push_back(-qp.c[0] - qp.c[1] - 0.5);
  qp.lower.push_back(0);
  qp.upper.push_back(infinity);
  qp.upper[0] = qp.upper[1] = infinity;
}

}  // namespace

TEST_CASE("random programs reach their planted optimum") {
  const Index rank = GENERATE(0, 4, 20);
  const Index rows = GENERATE(0, 5, 18);
  const int seed = GENERATE(range(0, 4));
  CAPTURE(rank, rows, seed);
  const auto [qp, x, y] = planted_qp(seed, 12, rows, rows / 4, rank);
  const QpSolution solution = solve_qp(qp);
  REQUIRE(to_string(solution.report.status) == "solved");
  CHECK(natural_residual(qp, solution.x, solution.y) < 1e-6);
  CHECK(std::abs(objective(qp, solution.x) - objective(qp, x)) < 1e-6);
  CHECK(std::abs(solution.report.residuals.objective - objective(qp, solution.x)) < 1e-12);
  CHECK(solution.certificate.empty());
}

TEST_CASE("equilibration copes with units that span six decades, and residuals stay in those units") {
  const int seed = GENERATE(range(0, 5));
  const PlantedQp planted = planted_qp(seed, 12, 10, 2, 6);
  const SparseQp qp = rescaled(planted.qp, seed + 100, 3);
  const QpSolution solution = solve_qp(qp, {.max_iterations = 100'000});
  REQUIRE(to_string(solution.report.status) == "solved");
  CHECK(std::abs(objective(qp, solution.x) - objective(planted.qp, planted.x)) < 1e-5);

  const QpSolution early = solve_qp(qp, {.iterations = 5});
  CHECK(early.report.status == QpStatus::iteration_limit);
  CHECK(std::abs(early.report.residuals.violation / violation(qp, early.x) - 1) < 1e-9);
}

TEST_CASE("a program in tiny units is solved as well as any") {
  const PlantedQp planted = planted_qp(GENERATE(0, 1, 2), 12, 10, 2, 20);
  const double objective_unit = GENERATE(1.0, 1e-12);
  const double row_unit = GENERATE(1.0, 1e-12);
  SparseQp qp = planted.qp;
  for (Triplet& e : qp.q) e.value *= objective_unit;
  for (double& value : qp.c) value *= objective_unit;
  for (Triplet& e : qp.a) e.value *= row_unit;
  for (double& value : qp.b) value *= row_unit;
  const QpSolution solution = solve_qp(qp, {.max_iterations = 50'000});
  CAPTURE(objective_unit, row_unit);
  REQUIRE(to_string(solution.report.status) == "solved");
  for (std::size_t j = 0; j < qp.c.size(); ++j) CHECK(std::abs(solution.x[j] - planted.x[j]) < 1e-6);
}

TEST_CASE("a large row does not excuse a small one") {
  const double large = GENERATE(1e9, 1e12, 1e20);
  const double unit = GENERATE(1.0, 1e-12);
  const double ceiling = GENERATE(0.4, 0.499999);
  CAPTURE(large, unit, ceiling);
  // x₀ ≥ large, x₁ ≥ 0.5, x₁ ≤ ceiling
  const QpSolution solution = solve_qp({.q = {{0, 0, 1}, {1, 1, 1}},
                                        .c = {0, 0},
                                        .a = {{0, 0, 1}, {1, 1, unit}, {2, 1, -unit}},
                                        .b = {large, 0.5 * unit, -ceiling * unit}});
  CHECK(to_string(solution.report.status) == "infeasible");
  CHECK(std::abs(solution.report.conflict / (unit * (0.5 - ceiling) / 2) - 1) < 1e-3);
}

TEST_CASE("large terms that cancel do not excuse their row") {
  // x₀ ≥ 1e9, x₁ − x₀ ≥ 0.5, x₁ − x₀ ≤ 0.4
  const SparseQp qp{.q = {{0, 0, 1}, {1, 1, 1}},
                    .c = {0, 0},
                    .a = {{0, 0, 1}, {1, 0, -1}, {1, 1, 1}, {2, 0, 1}, {2, 1, -1}},
                    .b = {1e9, 0.5, -0.4}};
  CHECK(to_string(solve_qp(qp, {.max_iterations = 20'000}).report.status) != "solved");
}

TEST_CASE("a large cost does not excuse a small one") {
  const double large = GENERATE(1e9, 1e12);
  const SparseQp open{.q = {{0, 0, 1}}, .c = {-large, -0.1}, .lower = {0, 0}, .upper = {infinity, infinity}};
  check_ray(open, solve_qp(open));

  // Within the box, the error of x₁ and x₂ shows only in the gap, beside an objective of large².
  const QpSolution boxed = solve_qp({.q = {{0, 0, 1}, {1, 1, 1}, {2, 2, 1}, {1, 2, 0.99}, {2, 1, 0.99}},
                                     .c = {-large, -0.01, 0.01},
                                     .lower = {0, -5, -5},
                                     .upper = {infinity, 5, 5}});
  REQUIRE(to_string(boxed.report.status) == "solved");
  CHECK(std::abs(boxed.x[1] - 1) < 1e-6);

  // The start is stationary only by a multiplier on the slack row x₁ ≥ 0.5.
  const QpSolution pulled = solve_qp({.q = {{0, 0, 1}, {1, 1, 1}}, .c = {-large, -1}, .a = {{0, 1, 1}}, .b = {0.5}}, {},
                                     {.x = {large, 6}, .y = {5}});
  REQUIRE(to_string(pulled.report.status) == "solved");
  CHECK(std::abs(pulled.x[1] - 1) < 1e-6);
}

TEST_CASE("a large cost does not stall the other variables") {
  // x₁ + x₂ ≤ 1 + x₀, where x₀ costs too much to be of use.
  const QpSolution solution = solve_qp(
      {.c = {GENERATE(1e6, 1e12), -1, -2}, .a = {{0, 0, 1}, {0, 1, -1}, {0, 2, -1}}, .b = {-1}, .lower = {0, 0, 0}},
      {.max_iterations = 20'000});
  REQUIRE(to_string(solution.report.status) == "solved");
  CHECK(std::abs(solution.report.residuals.objective + 2) < 1e-7);
}

TEST_CASE("a row of size 0 among large variables is held to their rounding") {
  PlantedQp planted = planted_qp(GENERATE(0, 1, 2), 12, 10, 2, 20);
  SparseQp& qp = planted.qp;
  qp.a.insert(qp.a.end(),
              {{10, 0, planted.x[1]}, {10, 1, -planted.x[0]}, {11, 0, -planted.x[1]}, {11, 1, planted.x[0]}});
  qp.b.resize(12);
  for (Numbers* values : {&qp.c, &qp.b, &qp.lower, &qp.upper}) {
    for (double& value : *values) value *= 1e10;
  }
  const QpSolution solution = solve_qp(qp, {.max_iterations = 50'000});
  REQUIRE(to_string(solution.report.status) == "solved");
  for (std::size_t j = 0; j < qp.c.size(); ++j) CHECK(std::abs(solution.x[j] / 1e10 - planted.x[j]) < 1e-6);
}

TEST_CASE("a Q that is indefinite only by its rounding is taken") {
  // A Gaussian kernel is definite, but has eigenvalues far below the rounding to six decimals.
  constexpr Index n = 60;
  const auto kernel_qp = [](double decimals) {
    SparseQp qp{.c = Numbers(n, -1), .lower = Numbers(n, 0), .upper = Numbers(n, 10)};
    for (Index k = 0; k < n * n; ++k) {
      const Index apart = k / n - k % n;
      const double entry = std::exp(static_cast<double>(-apart * apart) / 37.5);
      qp.q.push_back({k / n, k % n, std::round(entry * std::pow(10, decimals)) / std::pow(10, decimals)});
    }
    return qp;
  };
  const QpSolution rounded = solve_qp(kernel_qp(6), {.tolerance = 1e-6});
  REQUIRE(to_string(rounded.report.status) == "solved");
  const QpSolution exact = solve_qp(kernel_qp(15), {.tolerance = 1e-6});
  CHECK(std::abs(rounded.report.residuals.objective - exact.report.residuals.objective) < 1e-4);
  CHECK_THROWS_WITH(solve_qp(kernel_qp(3)), mentions("not convex"));

  // (x₀ + 2 x₁ / 3)² / 2, whose one minor comes out negative.
  const SparseQp square{.q = {{0, 0, 1}, {0, 1, 0.666667}, {1, 0, 0.666667}, {1, 1, 0.444444}},
                        .c = {-1, 0},
                        .lower = {0, 0},
                        .upper = {2, 2}};
  CHECK(std::abs(solve_qp(square).x[0] - 1) < 1e-8);
}

TEST_CASE("a warm start saves steps") {
  SparseQp qp = planted_qp(1, 12, 10, 2, 20).qp;
  const QpSolution first = solve_qp(qp);
  CHECK(solve_qp(qp, {}, first).report.iterations == 0);
  qp.c[3] += 1e-6;
  const QpSolution warm = solve_qp(qp, {.primal_weight = first.report.primal_weight}, first);
  CHECK(natural_residual(qp, warm.x, warm.y) < 1e-6);
  CHECK(warm.report.iterations < solve_qp(qp).report.iterations / 2);
}

TEST_CASE("infeasible and unbounded programs come with certificates") {
  const Index rank = GENERATE(0, 4, 20);
  const int seed = GENERATE(range(0, 5));
  CAPTURE(rank, seed);
  SparseQp qp = planted_qp(seed, 10, 8, 2, rank).qp;
  SECTION("infeasible") {
    contradict(qp, seed);
    check_farkas(qp, solve_qp(qp));
  }
  SECTION("unbounded") {
    open_ray(qp);
    check_ray(qp, solve_qp(qp));
  }
  SECTION("a ray without a feasible point is infeasibility") {
    contradict(qp, seed);
    open_ray(qp);
    check_farkas(qp, solve_qp(qp));
  }
}

TEST_CASE("with Q = 0 and A = 0 the answer is read off the box") {
  SparseQp qp{.c = {1e-6, -2, 0}, .constant = 5, .lower = {-3, -infinity, 1}, .upper = {infinity, 4, infinity}};
  const QpSolution solution = solve_qp(qp);
  CHECK(solution.x == Numbers{-3, 4, 1});
  CHECK(solution.report.iterations == 0);
  CHECK(solution.report.residuals.objective == objective(qp, solution.x));
  qp.c[2] = -1;
  check_ray(qp, solve_qp(qp));
  qp.b = {-1, 2};
  check_farkas(qp, solve_qp(qp));
}

TEST_CASE("a distant optimum is not mistaken for none") {
  const QpSolution far_row = solve_qp({.q = {{0, 0, 1}}, .c = {0}, .a = {{0, 0, 1e-6}}, .b = {1e6}});
  REQUIRE(far_row.report.status == QpStatus::solved);
  CHECK(std::abs(far_row.x[0] / 1e12 - 1) < 1e-7);
  const QpSolution flat = solve_qp({.q = {{0, 0, 1}, {1, 1, 1e-14}}, .c = {1, -1}});
  REQUIRE(flat.report.status == QpStatus::solved);
  CHECK(std::abs(flat.x[1] / 1e14 - 1) < 1e-7);
}

TEST_CASE("huge numbers that stand for no bound do no harm") {
  const PlantedQp planted = planted_qp(3, 12, 10, 2, 6);
  SparseQp qp = planted.qp;
  for (double& bound : qp.lower) bound = std::max(bound, -1e20);
  for (double& bound : qp.upper) bound = std::min(bound, 1e20);
  qp.a.push_back({10, 0, 1});
  qp.b.push_back(-1e20);
  const QpSolution solution = solve_qp(qp, {.max_iterations = 50'000});
  REQUIRE(to_string(solution.report.status) == "solved");
  CHECK(natural_residual(qp, solution.x, solution.y) < 1e-6);
}

TEST_CASE("repeated entries add up") {
  const QpSolution solution = solve_qp({.q = {{0, 0, 3}, {0, 0, -1}}, .c = {-4}});
  CHECK(std::abs(solution.x[0] - 2) < 1e-8);
}

TEST_CASE("a bad program is refused by name") {
  const double nan = std::nan("");
  CHECK_THROWS_WITH(solve_qp({}), mentions("at least one variable"));
  CHECK_THROWS_WITH(solve_qp({.c = {nan}}), mentions("c must be finite"));
  CHECK_THROWS_WITH(solve_qp({.c = {1}, .b = {infinity}}), mentions("b must be finite"));
  CHECK_THROWS_WITH(solve_qp({.c = {1}, .constant = nan}), mentions("constant must be finite"));
  CHECK_THROWS_WITH(solve_qp({.q = {{0, 0, nan}}, .c = {1}}), mentions("Q(0, 0) must be finite"));
  CHECK_THROWS_WITH(solve_qp({.c = {1}, .a = {{0, 1, 1}}, .b = {0}}), mentions("A is 1 by 1"));
  CHECK_THROWS_WITH(solve_qp({.c = {1}, .equalities = 1}), mentions("equalities"));
  CHECK_THROWS_WITH(solve_qp({.c = {1}, .lower = {2}, .upper = {1}}), mentions("lower[0] is 2"));
  CHECK_THROWS_WITH(solve_qp({.c = {1}, .lower = {nan}}), mentions("NaN"));
  CHECK_THROWS_WITH(solve_qp({.c = {1}, .lower = {infinity}}), mentions("wrong side"));
  CHECK_THROWS_WITH(solve_qp({.c = {1}, .upper = {1, 2}}), mentions("upper has the shape [2]"));
  CHECK_THROWS_WITH(solve_qp({.c = {1}}, {}, {.x = {nan}}), mentions("the starting x"));
  CHECK_THROWS_WITH(solve_qp({.c = {1}}, {.tolerance = 0}), mentions("tolerance"));
  CHECK_THROWS_WITH(solve_qp({.c = {1}}, {.iterations = 0}), mentions("iterations"));
  CHECK_THROWS_WITH(solve_qp({.q = {{0, 0, -1}}, .c = {1}}), mentions("not convex"));
  CHECK_THROWS_WITH(solve_qp({.q = {{0, 0, 2}, {0, 1, 1}, {1, 1, 2}}, .c = {1, 1}}), mentions("both triangles"));

  // Every 2 × 2 minor is positive, and the least eigenvalue is −2e-4.
  SparseQp subtle{.c = {1, 1, 1}};
  for (Index k = 0; k < 9; ++k) subtle.q.push_back({k / 3, k % 3, k % 4 == 0 ? 1 : -0.5001});
  CHECK_THROWS_WITH(solve_qp(subtle), mentions("not convex"));
}
