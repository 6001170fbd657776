#include <heap/qp/apdhg/apdhg.hpp>
#include <heap/qp/apdhg/sampled.hpp>

#include <support/allocations.hpp>
#include <support/catch.hpp>
#include <support/random_qp.hpp>

using namespace heap;
using namespace heap::test;

namespace {

/// A user's operator: it has only the three products.
template <class T>
struct PlainOperator {
  const SparseQp& qp;
  double transpose_factor = 1;
  Index products_left = -1;  // then Q x turns NaN

  static void apply(const std::vector<Triplet>& matrix, View<const T> x, View<T> out, bool transposed = false) {
    const Numbers product = times(matrix, detail::to_doubles(x), out.size(), transposed);
    std::copy(product.begin(), product.end(), out.data());
  }
  void multiply_q(View<const T> x, View<T> out) {
    apply(qp.q, x, out);
    if (products_left > 0) --products_left;
    if (products_left == 0) out(0) = std::numeric_limits<T>::quiet_NaN();
  }
  void multiply_a(View<const T> x, View<T> out) const { apply(qp.a, x, out); }
  void multiply_a_transposed(View<const T> y, View<T> out) const {
    apply(qp.a, y, out, true);
    out *= transpose_factor;
  }
};

template <class T>
QpSolution run_apdhg(PlainOperator<T> products, const ApdhgOptions& options = {}, const QpCallback<T>& callback = {}) {
  const auto tensor = [](const Numbers& values) { return detail::to_tensor<T, Cpu>({std::ssize(values)}, values); };
  const SparseQp& qp = products.qp;
  const Tensor<T> c = tensor(qp.c), b = tensor(qp.b), lower = tensor(qp.lower), upper = tensor(qp.upper);
  Tensor<T> x(c.shape()), y(b.shape());
  const QpReport report =
      Apdhg<T>(c.size(), b.size())
          .solve(products, {c, b, qp.equalities, lower, upper}, x.view(), y.view(), options, callback);
  return {.x = detail::to_doubles(x), .y = detail::to_doubles(y), .report = report};
}

double lagrangian(const SparseQp& qp, const Numbers& x, const Numbers& y) {
  return objective(qp, x) + dot_product(y, qp.b) - dot_product(y, times(qp.a, x, y.size()));
}

/// Two constraints over two slabs of 6 points, with 26 parameters in two blocks.
detail::SampledQp<double, Cpu> two_slab_qp(std::uint64_t seed) {
  constexpr Index points = 6;
  detail::SampledQp<double, Cpu> qp({{0, 4, 4, 5, 0}, {9, 6, 15, 1, 20}}, 1, points, 2, {-1, 0, 0.5, -2});
  const auto fill = [&](const View<double>& view) {
    const auto values = random_normal<double>(view.shape(), ++seed);
    view.assign(values);
  };
  for (Index slab = 0; slab < 2; ++slab) fill(qp.jacobian.factors().slice(2, slab * qp.slab_size(), points));
  fill(qp.target.view().slice(2, 0, points));
  fill(qp.bounds.view().slice(2, 0, points));
  qp.box = 0.5;
  return qp;
}

/// The same program with J multiplied out.
SparseQp written_out(const detail::SampledQp<double, Cpu>& sampled) {
  const Index n = sampled.parameters();
  const auto factors = sampled.jacobian.factors()[0];
  const auto row_at = [&](Index point) {
    Numbers row;
    for (const auto& block : sampled.jacobian.blocks()) {
      for (int k = 0; k < block.inputs * block.deltas; ++k) {
        row.push_back(factors(block.input_row + k / block.deltas, point) *
                      factors(block.delta_row + k % block.deltas, point));
      }
    }
    return row;
  };
  SparseQp qp{.c = Numbers(n), .lower = Numbers(n, -sampled.box), .upper = Numbers(n, sampled.box)};
  for (Index point = 0; point < sampled.count; ++point) {
    const Numbers row = row_at(point);
    const Numbers moved = row_at(sampled.slab_size() + point);
    for (Index i = 0; i < n; ++i) {
      qp.c[i] -= row[i] * sampled.target(0, 0, point) / sampled.count;
      for (Index j = 0; j < n; ++j) qp.q.push_back({i, j, row[i] * row[j] / sampled.count});
      for (Index c = 0; c < 2; ++c) {
        qp.a.push_back({2 * point + c, i, sampled.stencil(c, 0) * row[i] + sampled.stencil(c, 1) * moved[i]});
      }
    }
    qp.b.insert(qp.b.end(), {sampled.bounds(0, 0, point), sampled.bounds(0, 1, point)});
  }
  return qp;
}

}  // namespace

TEMPLATE_TEST_CASE("A-PDHG solves over a user's operator", "", float, double) {
  const int seed = GENERATE(range(0, 3));
  const SparseQp qp = planted_qp(seed, 12, 10, 2, 6).qp;
  const QpSolution solution = run_apdhg<TestType>({qp});
  REQUIRE(solution.report.status == QpStatus::solved);
  CHECK(natural_residual(qp, solution.x, solution.y) < (sizeof(TestType) == 4 ? 2e-2 : 1e-6));
}

TEST_CASE("without restarts the gap of the average falls at least as 1/K") {
  const Index rank = GENERATE(0, 4, 20);
  const int seed = GENERATE(range(0, 3));
  CAPTURE(rank, seed);
  const PlantedQp planted = planted_qp(seed, 12, 10, 2, rank);
  const SparseQp& qp = planted.qp;
  const auto frobenius = [](const std::vector<Triplet>& matrix) {
    double sum = 0;
    for (const Triplet& e : matrix) sum += e.value * e.value;
    return std::sqrt(sum);
  };
  const double q_norm = frobenius(qp.q);
  const double a_norm = frobenius(qp.a);
  Numbers start(qp.c.size());
  for (std::size_t j = 0; j < start.size(); ++j) start[j] = std::clamp(0.0, qp.lower[j], qp.upper[j]) - planted.x[j];

  // The gap against (x*, y), with y the worst multiplier within 1 of y*, so that a violation counts in full.
  const double reach = dot_product(start, start) + std::pow(std::sqrt(dot_product(planted.y, planted.y)) + 1, 2);
  Index calls = 0;
  double worst = 0;
  run_apdhg<double>({qp},
                    {.iterations = 2000, .restarts = false, .primal_weight = 1, .q_norm = q_norm, .a_norm = a_norm},
                    [&](const QpIterate<double>& at) {
                      const Numbers x = at.x_average.to_vector();
                      const double gap = lagrangian(qp, x, planted.y) + violation(qp, x) -
                                         lagrangian(qp, planted.x, at.y_average.to_vector());
                      const auto k = static_cast<double>(++calls);
                      worst = std::max(worst, gap / (reach * (2 * q_norm / (k * k) + 2 * a_norm / k)));
                      return gap >= -1e-12 && at.iteration == calls;
                    });
  CHECK(calls == 2000);
  CHECK(worst > 0);
  CHECK(worst <= 1);
}

TEST_CASE("two steps by hand") {
  // min x² − 4x with x ≤ 1, as a row; ‖Q‖ = 2 and ‖A‖ = 1.
  const SparseQp qp{.q = {{0, 0, 2}}, .c = {-4}, .a = {{0, 0, -1}}, .b = {-1}};
  const double eta0 = 0.99 * 2 / (2 + std::sqrt(8.0));
  const double eta1 = 0.99 * 3 / (2 + std::sqrt(13.0));
  const double x1 = 4 * eta0;
  const double y1 = eta0 * (x1 - 1);
  const double x2 = x1 - eta1 * (2 * x1 - 4 + y1);
  const double y2 = y1 + eta1 * (x2 + (x2 - x1) / 2 - 1);
  const QpSolution solution = run_apdhg<double>({qp}, {.iterations = 2, .primal_weight = 1, .q_norm = 2, .a_norm = 1});
  CHECK(std::abs(solution.x[0] - (x1 + 2 * x2) / 3) < 1e-14);
  CHECK(std::abs(solution.y[0] - (y1 + 2 * y2) / 3) < 1e-14);
}

TEST_CASE("restarts pay, and the count, the limit and the callback each end a run") {
  const SparseQp qp = planted_qp(5, 12, 10, 2, 6).qp;
  const QpReport restarted = run_apdhg<double>({qp}).report;
  const QpReport plain = run_apdhg<double>({qp}, {.max_iterations = restarted.iterations, .restarts = false}).report;
  CHECK(restarted.restarts > 0);
  CHECK(plain.status == QpStatus::iteration_limit);
  CHECK(plain.residuals.error > 100 * restarted.residuals.error);
  CHECK(run_apdhg<double>({qp}, {.iterations = restarted.iterations + 97}).report.iterations ==
        restarted.iterations + 97);
  const QpReport stopped =
      run_apdhg<double>({qp}, {}, [](const QpIterate<double>& at) { return at.iteration < 7; }).report;
  CHECK(stopped.status == QpStatus::stopped);
  CHECK(stopped.iterations == 7);
}

TEST_CASE("a faulty operator is refused or reported, never solved") {
  SparseQp qp = planted_qp(2, 12, 10, 2, 6).qp;
  CHECK_THROWS_WITH(run_apdhg<double>({qp, 1.01}), mentions("not the transpose"));
  CHECK_THROWS_WITH(run_apdhg<double>({qp, 1, 1}), mentions("must be finite"));
  const QpSolution poisoned = run_apdhg<double>({qp, 1, 150});
  CHECK(poisoned.report.status == QpStatus::diverged);
  CHECK(poisoned.x == Numbers(12, 0));
  qp.q.push_back({3, 3, -2});
  CHECK_THROWS_WITH(run_apdhg<double>({qp}), mentions("not positive semi-definite"));
  qp.q.back() = {3, 4, 0.1};
  CHECK_THROWS_WITH(run_apdhg<double>({qp}), mentions("not symmetric"));
}

TEST_CASE("the sampled adapter agrees with the program written out") {
  auto sampled = two_slab_qp(GENERATE(10, 20));
  const SparseQp qp = written_out(sampled);
  const QpSolution exact = solve_qp(qp);
  REQUIRE(exact.report.status == QpStatus::solved);
  Tensor<double> v(Shape{1, sampled.parameters()});

  detail::SampledApdhg<double, Cpu> tight(0, {.tolerance = 1e-8});
  const QpReport cold = tight.solve(sampled, v.view());
  REQUIRE(cold.status == QpStatus::solved);
  CHECK(std::abs(objective(qp, v.to_vector()) - exact.report.residuals.objective) < 1e-6);
  CHECK(violation(qp, v.to_vector()) < 1e-6);

  detail::SampledApdhg<double, Cpu> fixed(3);
  CHECK(fixed.solve(sampled, v.view()).iterations == 3);
  const Numbers first = v.to_vector();
  fixed.solve(sampled, v.view());
  CHECK(v.to_vector() == first);

  sampled.target(0, 0, 1) = std::nan("");
  CHECK(fixed.solve(sampled, v.view()).status == QpStatus::diverged);
  CHECK(std::isnan(v(0, 0)));
}

TEST_CASE("run to a tolerance, the sampled adapter starts from its last answer") {
  auto sampled = two_slab_qp(30);
  sampled.bounds -= 100;
  Tensor<double> v(Shape{sampled.parameters()});
  detail::SampledApdhg<double, Cpu> solver;
  CHECK(solver.solve(sampled, v.view()).iterations > 0);
  CHECK(solver.solve(sampled, v.view()).iterations == 0);
}

TEST_CASE("the sampled adapter does not allocate once warm") {
  auto sampled = two_slab_qp(40);
  Tensor<double> v(Shape{sampled.parameters()});
  detail::SampledApdhg<double, Cpu> solver(GENERATE(0, 50));
  solver.solve(sampled, v.view());
  sampled.target *= 2;
  QpReport report;
  CHECK(allocations_in([&] { report = solver.solve(sampled, v.view()); }) == 0);
  CHECK(report.restarts > 0);
}
