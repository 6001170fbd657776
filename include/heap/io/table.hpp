#pragma once

#include <heap/core/config.hpp>
#include <heap/solution/solution.hpp>
#include <heap/solution/solved_run.hpp>

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace heap {

/// What a table holds beside u.
struct TableOptions {
  std::vector<double> times{};  // none stands for the horizon
  bool gradient = false;
  bool hessian = false;
  bool rate = false;    // ∂t u
  bool greeks = false;  // delta and gamma for each asset, and theta, which is −∂t u as t is the time to maturity
};

/// One quantity through all rows of a table.
struct Column {
  std::string name;  // such as "gradient"
  int rank = 0;      // a row holds 1, dim or dim² numbers
  std::vector<double> numbers;
};

/// A solution at given points and times. There is a row for each point at the first time, then at the second, and so
/// on.
struct Table {
  int dim = 0;
  std::vector<Column> columns;  // "time", "point", "value", then those that were asked for
  Report report;                // with a warning for points far outside the region

  Index rows() const { return columns.empty() ? 0 : std::ssize(columns[0].numbers); }
  Index width(const Column& column) const { return column.rank == 0 ? 1 : column.rank == 1 ? dim : Index{dim} * dim; }

  const std::vector<double>& operator[](const std::string& name) const& {
    for (const Column& column : columns) {
      if (column.name == name) return column.numbers;
    }
    detail::reject("the table has no column named ", name);
  }
  std::vector<double> operator[](const std::string& name) const&& { return (*this)[name]; }
};

namespace detail {

struct ColumnKind {
  const char* name;
  int rank;
  Quantity quantity;
  bool negated = false;
};

inline std::vector<ColumnKind> column_kinds(const TableOptions& options) {
  using enum Quantity;
  std::vector<ColumnKind> kinds{{"value", 0, value}};
  if (options.gradient) kinds.push_back({"gradient", 1, gradient});
  if (options.hessian) kinds.push_back({"hessian", 2, hessian});
  if (options.rate) kinds.push_back({"rate", 0, rate});
  if (options.greeks) {
    kinds.insert(kinds.end(), {{"delta", 1, gradient}, {"gamma", 1, hessian_diagonal}, {"theta", 0, rate, true}});
  }
  return kinds;
}

/// One warning, however many points lie outside the region.
inline std::optional<std::string> far_points(const Solution& solution, const std::vector<std::vector<double>>& points) {
  std::optional<std::string> first;
  std::size_t count = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto warning = solution.warning_at(points[i]);
    if (warning && count++ == 0) first = concat("point ", i + 1, ": ", *warning);
  }
  return count > 1 ? concat(*first, " (and ", count - 1, " more points)") : first;
}

}  // namespace detail

/// Throws the `InputError` that `tabulate` would. It needs no solution, so a program can call it before it solves.
inline void validate(const TableOptions& options, std::size_t points, int dim, double horizon) {
  using namespace detail;
  constexpr double most_numbers = 1e8;
  for (const double t : options.times) require_between(t, 0, horizon, "each time");
  double numbers = 1 + dim;
  for (const ColumnKind& kind : column_kinds(options)) numbers += std::pow(dim, kind.rank);
  numbers *= static_cast<double>(points * std::max<std::size_t>(options.times.size(), 1));
  require(numbers <= most_numbers, "the results would hold ", numbers, " numbers, and the limit is ", most_numbers,
          "; ask for fewer points or times at once");
}

inline Table tabulate(const Solution& solution, const std::vector<std::vector<double>>& points,
                      const TableOptions& options = {}) {
  validate(options, points.size(), solution.dim(), solution.horizon());
  Table table{solution.dim(), {{"time", 0, {}}, {"point", 1, {}}}, solution.report()};
  if (const auto warning = detail::far_points(solution, points)) table.report.warnings.push_back(*warning);
  std::vector<double> flat;
  for (const std::vector<double>& point : points) flat.insert(flat.end(), point.begin(), point.end());

  const std::vector<detail::ColumnKind> kinds = detail::column_kinds(options);
  for (const detail::ColumnKind& kind : kinds) table.columns.push_back({kind.name, kind.rank, {}});
  for (const double t : options.times.empty() ? std::vector{solution.horizon()} : options.times) {
    auto column = table.columns.begin();
    const auto append = [&](const std::vector<double>& numbers, double sign) {
      for (const double number : numbers) column->numbers.push_back(sign * number);
      ++column;
    };
    append(std::vector(points.size(), t), 1);
    append(flat, 1);
    for (const detail::ColumnKind& kind : kinds) {
      append(detail::Access::data(solution)->surface()(kind.quantity, flat, t), kind.negated ? -1 : 1);
    }
  }
  return table;
}

}  // namespace heap
