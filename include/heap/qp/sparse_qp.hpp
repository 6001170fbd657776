#pragma once

#include <heap/qp/apdhg/apdhg.hpp>
#include <heap/qp/apdhg/sparse_matrix.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace heap {

/// minimise ½ xᵀQx + cᵀx + constant   subject to   A x ≥ b,   lower ≤ x ≤ upper.
///
/// There are as many variables as `c` has entries, and as many rows as `b` has.
struct SparseQp {
  std::vector<Triplet> q{};  // both triangles
  std::vector<double> c{};
  double constant = 0;
  std::vector<Triplet> a{};
  std::vector<double> b{};
  Index equalities = 0;         // that many leading rows hold with equality
  std::vector<double> lower{};  // empty, or with −∞ for no bound
  std::vector<double> upper{};  // empty, or with +∞
};

struct QpSolution {
  std::vector<double> x{};
  std::vector<double> y{};            // the rows' multipliers
  std::vector<double> certificate{};  // as `Apdhg::certificate`
  QpReport report{};
};

namespace detail {

struct SparseOperator {
  SparseMatrix q;
  SparseMatrix a;
  SparseMatrix a_transposed = a.transposed();

  void multiply_q(View<const double> x, View<double> out) const { q.multiply(x.data(), out.data()); }
  void multiply_a(View<const double> x, View<double> out) const { a.multiply(x.data(), out.data()); }
  void multiply_a_transposed(View<const double> y, View<double> out) const {
    a_transposed.multiply(y.data(), out.data());
  }
};

/// Symmetry and the 2 × 2 minors at any size; a Cholesky factorisation, which is decisive, where that is cheap.
/// A Q that the rounding of its entries may have made indefinite passes.
inline void require_convex(const SparseMatrix& q) {
  constexpr double slack = 1e-8;
  constexpr Index largest_factorised = 2048;
  const char* const not_convex = "Q is not positive semi-definite, so the program is not convex";
  std::vector<double> root(q.rows());
  for (Index i = 0; i < q.rows(); ++i) {
    require(q(i, i) >= 0, not_convex, ": Q(", i, ", ", i, ") is ", q(i, i));
    root[i] = std::sqrt(q(i, i));
  }
  q.for_each([&](Index i, Index j, double value) {
    require(std::abs(value - q(j, i)) <= slack * root[i] * root[j], "Q is not symmetric: Q(", i, ", ", j, ") is ",
            value, " but Q(", j, ", ", i, ") is ", q(j, i), "; give both triangles");
    require(std::abs(value) <= (1 + slack + 2 * entry_rounding) * root[i] * root[j], not_convex, ": Q(", i, ", ", j,
            ") is ", value, ", too large for the diagonal entries ", q(i, i), " and ", q(j, j));
  });
  if (q.rows() > largest_factorised) return;

  const Index size = padded(q.rows());
  Tensor<double> unit_diagonal(Shape{size, size});
  q.for_each([&](Index i, Index j, double value) {
    if (value != 0) unit_diagonal(i, j) = value / root[i] / root[j];
  });
  for (Index i = 0; i < size; ++i) {
    // By Gershgorin's theorem, this much on the diagonal outweighs any rounding of the row.
    double row_sum = 0;
    for (Index j = 0; j < size; ++j) row_sum += std::abs(unit_diagonal(i, j));
    unit_diagonal(i, i) = 1 + slack * static_cast<double>(size) + entry_rounding * row_sum;
  }
  Cpu::cholesky(unit_diagonal.data(), size, size);
  for (Index i = 0; i < size; ++i) require(unit_diagonal(i, i) > 0, not_convex);
}

/// ‖c‖/‖b‖ after scaling. A row that is very slack at x = 0, as when −1e20 stands for no bound, says nothing about the
/// size of x, and would set a weight that takes millions of steps to correct; so its b is cut short.
inline double first_primal_weight(const SparseQp& qp, const Equilibration& scales) {
  std::vector<double> sizes;
  for (std::size_t i = 0; i < qp.b.size(); ++i) {
    if (std::abs(qp.b[i]) > 0) sizes.push_back(std::abs(qp.b[i]) * scales.row_scale[i]);
  }
  if (sizes.empty()) return 1;
  std::sort(sizes.begin(), sizes.end());
  const double slackest = -30 * std::max(sizes[sizes.size() / 4], 1.0);
  double c_norm = 0;
  double b_norm = 0;
  for (std::size_t j = 0; j < qp.c.size(); ++j) c_norm = std::hypot(c_norm, qp.c[j] * scales.column_scale[j]);
  for (Index i = 0; i < std::ssize(qp.b); ++i) {
    const double b = qp.b[i] * scales.row_scale[i];
    b_norm = std::hypot(b_norm, i < qp.equalities ? b : std::max(b, slackest));
  }
  return std::isnormal(c_norm / b_norm) ? c_norm / b_norm : 1;
}

/// 1, or the largest entry if all are smaller: otherwise an objective in tiny units would count as minimal anywhere.
inline double unit_of(const SparseMatrix& matrix, const std::vector<double>& vector) {
  double largest = 0;
  matrix.for_each([&](Index, Index, double value) { largest = std::max(largest, std::abs(value)); });
  for (const double value : vector) largest = std::max(largest, std::abs(value));
  return largest > 0 ? std::min(largest, 1.0) : 1;
}

struct OwnUnits {
  std::vector<double> rows;
  std::vector<double> gradient;
};

/// As `unit_of`, for each row and for each entry of the gradient.
inline OwnUnits own_units(const SparseOperator& products, const SparseQp& qp, const QpUnits& overall) {
  OwnUnits own{std::vector<double>(qp.b.size()), std::vector<double>(qp.c.size())};
  const auto raise = [](double& unit, double value) { unit = std::max(unit, std::abs(value)); };
  products.a.for_each([&](Index i, Index, double value) { raise(own.rows[i], value); });
  products.q.for_each([&](Index, Index j, double value) { raise(own.gradient[j], value); });
  // A variable with no cost of its own feels the others' through the rows that it shares with them.
  products.a.for_each([&](Index i, Index j, double value) {
    if (value != 0) raise(own.gradient[j], overall.gradient * value / own.rows[i]);
  });
  const auto finish = [&](std::vector<double>& units, const std::vector<double>& vector, double largest) {
    for (std::size_t i = 0; i < units.size(); ++i) {
      raise(units[i], vector[i]);
      units[i] = units[i] > 0 ? std::min(units[i], largest) : largest;
    }
  };
  finish(own.rows, qp.b, overall.row);
  finish(own.gradient, qp.c, overall.gradient);
  return own;
}

}  // namespace detail

/// Equilibrates the program and runs `Apdhg` on it. `start` may be the solution of a similar program; its x and y are
/// used where they are not empty.
inline QpSolution solve_qp(const SparseQp& qp, ApdhgOptions options = {}, const QpSolution& start = {},
                           const QpCallback<double>& callback = {}) {
  const Index n = std::ssize(qp.c);
  const Index m = std::ssize(qp.b);
  Apdhg<double> solver(n, m);
  detail::require_finite(qp.constant, "constant");
  for (std::size_t i = 0; i < std::min(qp.lower.size(), qp.upper.size()); ++i) {
    detail::require(qp.lower[i] <= qp.upper[i], "lower[", i, "] is ", qp.lower[i], ", not at or below upper[", i, "], ",
                    qp.upper[i]);
  }
  const detail::SparseOperator products{{n, n, qp.q, "Q"}, {m, n, qp.a, "A"}};
  if (options.verify_operator) detail::require_convex(products.q);
  const detail::Equilibration scales = detail::equilibrate(products.q, products.a);
  if (!options.primal_weight) options.primal_weight = detail::first_primal_weight(qp, scales);

  QpSolution solution{.x = start.x.empty() ? std::vector<double>(n) : start.x,
                      .y = start.y.empty() ? std::vector<double>(m) : start.y};
  const auto view = [](auto& values) { return View(values.data(), Shape{std::ssize(values)}); };
  const double objective_unit = detail::unit_of(products.q, qp.c);
  const QpUnits units{detail::unit_of(products.a, qp.b), objective_unit, objective_unit};
  const detail::OwnUnits own_units = detail::own_units(products, qp, units);
  const QpVectors<double> vectors{.c = view(qp.c),
                                  .b = view(qp.b),
                                  .equalities = qp.equalities,
                                  .lower = view(qp.lower),
                                  .upper = view(qp.upper),
                                  .column_scale = view(scales.column_scale),
                                  .row_scale = view(scales.row_scale),
                                  .units = units,
                                  .row_units = view(own_units.rows),
                                  .gradient_units = view(own_units.gradient)};
  solution.report = solver.solve(products, vectors, view(solution.x), view(solution.y), options, callback);
  solution.report.residuals.objective += qp.constant;
  solution.certificate = solver.certificate().to_vector();
  return solution;
}

}  // namespace heap
