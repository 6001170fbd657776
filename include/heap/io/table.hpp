#pragma once

#include <heap/core/config.hpp>
#include <heap/solution/solve.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace heap {

/// What a table holds beside u.
struct TableOptions {
  std::vector<double> times{};  // none stands for the horizon
  bool gradient = false;
  bool hessian = false;
  bool rate = false;    // ∂t u
  bool greeks = false;  // delta and gamma for each asset, and theta, which is −∂t u as t is the time to maturity;
                        // with `answers` and a lognormal diffusion also vega for each asset, and rho
  /// With these, the numbers are those of `Solution::at`, with their bars. Without, they are the field's.
  std::optional<AnswerOptions> answers{};
  bool correlations = false;  // the sensitivity to each, which needs `answers`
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
  std::vector<Column> columns;  // "time", "point", "value", then those that were asked for, and then any bars
  /// With the warnings that concern these numbers. If they needed no field, its error is that of their bars.
  Report report;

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

/// The points that lie too far outside the region, and what is wrong with the first. Refined answers hold anywhere but
/// beyond a boundary.
inline std::pair<std::vector<Index>, std::string> untrusted_points(const Solution& solution,
                                                                   std::span<const double> points, double t,
                                                                   bool are_refined) {
  const auto x = [&](Index p) { return points.subspan(p * solution.dim(), solution.dim()); };
  std::vector<Index> far = solution.far_points(points, t);
  std::erase_if(far, [&](Index p) { return are_refined && solution.is_defined_at(x(p)); });
  std::string cause = far.empty() ? "" : solution.warning_at(x(far[0]), t).value_or("");
  return {std::move(far), std::move(cause)};
}

/// Adds to the column of that name, which it first makes if there is none.
inline void append(Table& table, const std::string& name, int rank, const std::vector<double>& numbers,
                   double sign = 1) {
  auto column = std::ranges::find(table.columns, name, &Column::name);
  if (column == table.columns.end()) column = table.columns.insert(column, {name, rank, {}});
  for (const double number : numbers) column->numbers.push_back(sign * number + 0.0);
}

inline std::vector<double> field_of(const Solution& solution, Quantity quantity, std::span<const double> points,
                                    double t) {
  using enum Quantity;
  return quantity == value      ? solution.values(points, t)
         : quantity == gradient ? solution.gradients(points, t)
         : quantity == hessian  ? solution.hessians(points, t)
         : quantity == rate     ? solution.rates(points, t)
                                : solution.hessian_diagonals(points, t);
}

inline Estimates estimates_of(const Answers& answers, Quantity quantity) {
  using enum Quantity;
  return quantity == value      ? Estimates{answers.values, answers.errors}
         : quantity == gradient ? answers.gradients
         : quantity == hessian  ? answers.hessians
         : quantity == rate     ? answers.rates
                                : answers.hessian_diagonals;
}

/// The times share the points that may be refined, and any seconds that are given.
inline AnswerOptions answer_options(const TableOptions& options, double t, bool has_market) {
  AnswerOptions asked = *options.answers;
  const auto times = static_cast<int>(std::max<std::size_t>(options.times.size(), 1));
  asked.time = t;
  asked.gradient = options.gradient || options.greeks;
  asked.hessian = options.hessian;
  asked.hessian_diagonal = options.greeks;
  asked.rate = options.rate || options.greeks;
  asked.vega = asked.rho = options.greeks && has_market;
  asked.correlation = options.correlations;
  asked.most_points /= times;
  asked.seconds /= times;
  return asked;
}

/// From those of a solution's report to those that concern its answers.
inline void update_warnings(std::vector<std::string>& warnings, const Answers& answers) {
  if (answers.is_refined)
    std::erase_if(warnings, [](const std::string& text) { return text.starts_with(field_warning); });
  warnings.insert(warnings.end(), answers.warnings.begin(), answers.warnings.end());
}

inline void append_answers(Table& table, const std::vector<ColumnKind>& kinds, const Answers& answers) {
  for (const ColumnKind& kind : kinds)
    append(table, kind.name, kind.rank, estimates_of(answers, kind.quantity).values, kind.negated ? -1 : 1);
  append(table, "error", 0, answers.errors);
  if (!answers.lower.empty()) append(table, "lower", 0, answers.lower), append(table, "upper", 0, answers.upper);
  for (const ColumnKind& kind : std::span(kinds).subspan(1))
    append(table, kind.name + std::string("_error"), kind.rank, estimates_of(answers, kind.quantity).errors);
  for (const auto& [name, rank, estimates] :
       {std::tuple("vega", 1, &answers.vegas), std::tuple("rho", 0, &answers.rhos),
        std::tuple("correlation", 2, &answers.correlations)}) {
    if (estimates->values.empty()) continue;
    append(table, name, rank, estimates->values);
    append(table, name + std::string("_error"), rank, estimates->errors);
  }
}

/// For a solution that has no field.
inline Report report_on_sampling(const Table& table) {
  double bars = 0;
  double values = 0;
  for (const double bar : table["error"]) bars = std::hypot(bars, bar);
  for (const double value : table["value"]) values = std::hypot(values, value);
  return {.error_estimate = bars > 0 ? bars / std::max(values, bars) : 0, .ansatz = "none, as no field was needed"};
}

}  // namespace detail

/// Throws the `InputError` that `tabulate` would. It needs no solution, so a program can call it before it solves.
inline void validate(const TableOptions& options, std::size_t points, int dim, double horizon) {
  using namespace detail;
  constexpr double most_numbers = 1e8;
  for (const double t : options.times) require_between(t, 0, horizon, "each time");
  if (options.answers) heap::validate(*options.answers);
  require(options.answers || !options.correlations, "correlations come from paths, so the field alone has none");
  double numbers = 1 + dim + (options.correlations ? 2.0 * dim * dim : 0);
  for (const ColumnKind& kind : column_kinds(options)) numbers += std::pow(dim, kind.rank) * (options.answers ? 2 : 1);
  numbers *= static_cast<double>(points * std::max<std::size_t>(options.times.size(), 1));
  require(numbers <= most_numbers, "the results would hold ", numbers, " numbers, and the limit is ", most_numbers,
          "; ask for fewer points or times at once");
}

/// Any paths run on the backend `B`.
template <Backend B = Cpu>
Table tabulate(const Solution& solution, const std::vector<std::vector<double>>& points,
               const TableOptions& options = {}) {
  using namespace detail;
  validate(options, points.size(), solution.dim(), solution.horizon());
  std::vector<double> flat;
  for (const std::vector<double>& point : points) {
    require(std::ssize(point) == solution.dim(), "a point has ", point.size(), " coordinates, but the problem has ",
            solution.dim());
    flat.insert(flat.end(), point.begin(), point.end());
  }
  Table table{solution.dim(), {}, {}};
  const std::vector<ColumnKind> kinds = column_kinds(options);
  const std::vector<double> times = options.times.empty() ? std::vector{solution.horizon()} : options.times;
  const std::optional<Problem> problem = solution.problem();
  const bool has_market = problem && problem->equation().has_volatilities();
  Answers verdict;  // on all the times
  for (const double t : times) {
    append(table, "time", 0, std::vector(points.size(), t));
    append(table, "point", 1, flat);
    if (options.answers) {
      const Answers answers = solution.at<B>(flat, answer_options(options, t, has_market));
      append_answers(table, kinds, answers);
      verdict.is_refined = answers.is_refined;
      verdict.warnings.insert(verdict.warnings.end(), answers.warnings.begin(), answers.warnings.end());
      continue;
    }
    for (const ColumnKind& kind : kinds)
      append(table, kind.name, kind.rank, field_of(solution, kind.quantity, flat, t), kind.negated ? -1 : 1);
  }
  const std::optional<Report> report = options.answers ? solution.report_so_far() : solution.report();
  table.report = report ? *report : report_on_sampling(table);
  update_warnings(table.report.warnings, verdict);
  // Paths may have found the sensitivities at some of the times only.
  std::erase_if(table.columns,
                [&](const Column& own) { return std::ssize(own.numbers) != table.rows() * table.width(own); });
  const auto [far, cause] = untrusted_points(solution, flat, std::ranges::max(times), verdict.is_refined);
  const std::string others = far.size() > 1 ? concat(" (and ", far.size() - 1, " more points)") : "";
  if (!far.empty()) table.report.warnings.push_back(concat("point ", far[0] + 1, ": ", cause, others));
  return table;
}

}  // namespace heap
