#pragma once

#include <heap/tensor/tensor.hpp>

#include <functional>
#include <optional>
#include <string_view>

/// The vocabulary of the convex quadratic program
///
///     minimise ½ xᵀQx + cᵀx   subject to   A x ≥ b (the leading rows with equality),   lower ≤ x ≤ upper.
namespace heap {

/// Q and A, known only by their products with contiguous vectors. The products with A are not called when there are no
/// rows. An operator that can share work may add `gradient(x, y, out)`, which stores Q x − Aᵀy.
template <class Operator, class T, class B = Cpu>
concept QpOperator = requires(Operator& products, View<const T, B> in, View<T, B> out) {
  products.multiply_q(in, out);
  products.multiply_a(in, out);
  products.multiply_a_transposed(in, out);
};

namespace detail {

/// Least squares over sample points, from the library's own products. Its rows are all of one kind, and its columns
/// too, so the largest stands for all. It is never unbounded, and needs no verifying.
template <class Operator>
concept Sampled = std::remove_cvref_t<Operator>::is_sampled;

}  // namespace detail

/// What stands for 1 in the denominators of the KKT error: the size below which a quantity counts as small.
struct QpUnits {
  double row = 1;
  double gradient = 1;
  double objective = 1;
};

/// The rest of the program. An empty view takes the default.
template <Real T, Backend B = Cpu>
struct QpVectors {
  View<const T, B> c{};
  View<const T, B> b{};
  Index equalities = 0;
  View<const T, B> lower{};  // −∞
  View<const T, B> upper{};  // +∞
  /// Diagonals C and R that make C Q C and R A C well scaled. They change the steps, not the units of anything else.
  View<const T, B> column_scale{};  // 1
  View<const T, B> row_scale{};     // 1
  QpUnits units{};
  /// For a row, or an entry of the gradient, that has a smaller unit than the others.
  View<const T, B> row_units{};       // units.row
  View<const T, B> gradient_units{};  // units.gradient
};

struct ApdhgOptions {
  /// On the relative KKT error. By default 1e-9 in double and 1e-4 in float.
  std::optional<double> tolerance{};
  Index max_iterations = 2'000'000;
  /// Takes exactly this many steps and returns their average, whatever its error.
  std::optional<Index> iterations{};
  bool restarts = true;
  /// The steps between looks at the KKT error. Only a look can restart, stop, or wait for the device.
  Index check_interval = 40;
  /// The first primal weight; ‖c‖/‖b‖ by default.
  std::optional<double> primal_weight{};
  /// Upper bounds on ‖C Q C‖ and ‖R A C‖; by default from `power_iterations` products, with a margin.
  std::optional<double> q_norm{};
  std::optional<double> a_norm{};
  Index power_iterations = 40;
  /// Probes for a Q that is not symmetric positive semi-definite, and for an Aᵀ that is not the transpose of A.
  bool verify_operator = true;
};

enum class QpStatus {
  solved,           // the KKT error is within the tolerance
  infeasible,       // with a certificate
  unbounded,        // with a certificate and a feasible x
  iteration_limit,  // the steps ran out first, or a fixed count ended above the tolerance
  stopped,          // by the callback
  diverged,         // a product or an iterate stopped being finite
};

inline std::string_view to_string(QpStatus status) {
  constexpr std::string_view names[] = {"solved", "infeasible", "unbounded", "iteration_limit", "stopped", "diverged"};
  return names[static_cast<int>(status)];
}

/// How far a pair (x, y) is from optimal, in the caller's units and the ∞-norm. The box always holds exactly.
struct KktResiduals {
  double objective = 0;
  double violation = 0;     // of the worst row
  double stationarity = 0;  // the part of Q x + c − Aᵀy that no bound absorbs
  double gap = 0;
  double relative_violation = 0;
  double error = 0;  // the largest ratio to the terms involved, overall and in each row and column; +∞ for a NaN
};

struct QpReport {
  QpStatus status = QpStatus::iteration_limit;
  KktResiduals residuals;
  Index iterations = 0;
  Index restarts = 0;
  double primal_weight = 1;  // the last one, for a warm start
  /// When infeasible: every x in the box misses some row by at least this much.
  double conflict = 0;
};

/// The state after a step. The views are valid during the call.
template <Real T, Backend B = Cpu>
struct QpIterate {
  Index iteration;  // from 1
  View<const T, B> x;
  View<const T, B> y;
  View<const T, B> x_average;
  View<const T, B> y_average;
  KktResiduals residuals;  // at the latest look
};

/// Called after every step; returning false stops the run.
template <Real T, Backend B = Cpu>
using QpCallback = std::function<bool(const QpIterate<T, B>&)>;

}  // namespace heap
