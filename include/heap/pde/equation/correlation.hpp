#pragma once

#include <heap/core/access.hpp>
#include <heap/core/error.hpp>
#include <heap/core/matrix.hpp>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

namespace heap {

namespace detail {

/// How far a matrix may be from symmetric, from a unit diagonal and from positive semi-definite, as rounding leaves it.
inline constexpr double matrix_slack = 1e-8;

inline void require_rectangular(const Matrix& matrix, std::size_t columns, std::string_view name) {
  require(!matrix.empty() && columns > 0, name, " is empty");
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    require(matrix[i].size() == columns, name, "[", i, "] has ", matrix[i].size(), " entries, expected ", columns);
    for (std::size_t j = 0; j < columns; ++j) {
      require(std::isfinite(matrix[i][j]), name, "[", i, "][", j, "] must be finite, got ", matrix[i][j]);
    }
  }
}

inline void require_symmetric(const Matrix& matrix, std::string_view name) {
  require_rectangular(matrix, matrix.size(), name);
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      require(std::abs(matrix[i][j] - matrix[j][i]) <= matrix_slack * std::sqrt(std::abs(matrix[i][i] * matrix[j][j])),
              name, " is not symmetric: [", i, "][", j, "] is ", matrix[i][j], " but [", j, "][", i, "] is ",
              matrix[j][i]);
    }
  }
}

/// The columns, one after another, of an L with LLᵀ = `rest`, whose diagonal is at most 1. Cholesky's method takes the
/// largest pivot first, so a singular matrix merely gives fewer columns.
inline std::vector<double> square_root(Matrix rest, std::string_view name) {
  const std::size_t n = rest.size();
  std::vector<double> columns;
  for (std::size_t k = 0; k < n; ++k) {
    std::size_t pivot = 0;
    for (std::size_t i = 0; i < n; ++i) pivot = rest[i][i] > rest[pivot][pivot] ? i : pivot;
    if (rest[pivot][pivot] <= matrix_slack / 100) break;
    std::vector<double> column = rest[pivot];
    const double root = std::sqrt(column[pivot]);
    for (double& entry : column) entry /= root;
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t j = 0; j < n; ++j) rest[i][j] -= column[i] * column[j];
      require(rest[i][i] >= -matrix_slack, name, " is not positive semi-definite: row ", i, " contradicts the others");
    }
    columns.insert(columns.end(), column.begin(), column.end());
  }
  for (std::size_t i = 0; i < n; ++i) {
    for (const double entry : rest[i]) {
      require(std::abs(entry) <= 2 * matrix_slack, name, " is not positive semi-definite: row ", i,
              " contradicts the others");
    }
  }
  columns.resize(std::max(columns.size(), n));  // the zero matrix keeps one column
  return columns;
}

struct CorrelationData {
  int dim = 0;                 // 0 suits any
  double common = 0;           // of all pairs, if there is no root
  std::vector<double> root{};  // [columns, dim]
};

}  // namespace detail

/// One number for all pairs, or a symmetric positive semi-definite matrix with a unit diagonal. It may be singular.
class Correlation {
 public:
  // NOLINTBEGIN(google-explicit-constructor): a correlation is written as its number or matrix
  Correlation(double of_all_pairs = 0) : data_{.common = of_all_pairs} {
    detail::require_between(of_all_pairs, -1, 1, "correlation");
  }

  Correlation(std::initializer_list<std::vector<double>> rows) : Correlation(Matrix(rows)) {}

  Correlation(const Matrix& matrix) : data_{.dim = static_cast<int>(matrix.size())}, matrix_(matrix) {
    detail::require_symmetric(matrix, "correlation");
    data_.common = data_.dim > 1 ? matrix[0][1] : 0;
    bool all_alike = true;
    for (int i = 0; i < data_.dim; ++i) {
      detail::require(std::abs(matrix[i][i] - 1) <= detail::matrix_slack,
                      "correlation must have a unit diagonal, but [", i, "][", i, "] is ", matrix[i][i]);
      for (int j = 0; j < i; ++j) all_alike &= matrix[j][i] == data_.common;
    }
    data_.root = detail::square_root(matrix, "correlation");
    if (all_alike) data_.root.clear();  // which is cheaper, and keeps the symmetry plain
  }
  // NOLINTEND(google-explicit-constructor)

  double operator()(int i, int j) const { return !matrix_.empty() ? matrix_.at(i).at(j) : i == j ? 1 : data_.common; }

 private:
  friend detail::Access;
  detail::CorrelationData data_;
  Matrix matrix_;
};

}  // namespace heap
