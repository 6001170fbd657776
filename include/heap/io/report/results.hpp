#pragma once

#include <heap/io/report/slices.hpp>
#include <heap/io/table_file.hpp>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

namespace heap::detail::html {

inline const Column* column_named(const Table& results, const std::string& name) {
  const auto found = std::ranges::find(results.columns, name, &Column::name);
  return found != results.columns.end() ? &*found : nullptr;
}

/// Number `k` of a column, with its bar if the table has one, and no more digits than that supports.
inline std::string with_bar(const Table& results, const Column& column, Index k) {
  const Column* bars = column_named(results, column.name == "value" ? "error" : column.name + "_error");
  const double value = column.numbers[k];
  if (bars == nullptr || !(bars->numbers[k] > 0)) return number(value, 7);
  const double digits =
      2 + std::floor(std::log10(std::abs(value) + bars->numbers[k])) - std::floor(std::log10(bars->numbers[k]));
  return number(value, static_cast<int>(std::clamp(digits, 2.0, 9.0))) + " ± " + number(bars->numbers[k], 2);
}

inline bool is_bar(const Column& column) { return column.name.ends_with("error"); }

/// A row for each axis or asset, with all that the first point has for each.
inline std::string axes_table(const Table& results) {
  std::vector<Row> rows(1 + results.dim);
  rows[0] = {column_named(results, "delta") != nullptr ? "asset" : "axis"};
  for (int i = 0; i < results.dim; ++i) rows[1 + i] = {std::to_string(i)};
  for (const Column& column : results.columns) {
    if (column.rank == 0 || is_bar(column)) continue;
    rows[0].push_back(column.name == "point" ? "x" : column.name + (column.rank == 2 ? " diagonal" : ""));
    for (Index i = 0; i < results.dim; ++i)
      rows[1 + i].push_back(with_bar(results, column, column.rank == 2 ? i * (results.dim + 1) : i));
  }
  return rows[0].size() > 2 ? element("p", "At the first point and time:") + table(rows) : "";
}

inline std::string results_section(const Table& results) {
  constexpr Index most_rows = 20;
  validate(results);
  std::vector<Row> rows(1 + std::min(results.rows(), most_rows));
  for (const Column& column : results.columns) {
    if ((column.rank > 0 && column.name != "point") || is_bar(column)) continue;
    rows[0].push_back(column.name);
    for (Index row = 0; row + 1 < std::ssize(rows); ++row) {
      rows[row + 1].push_back(column.rank > 0
                                  ? point_in_words(std::span(column.numbers).subspan(row * results.dim, results.dim))
                                  : with_bar(results, column, row));
    }
  }
  std::string explanation = column_named(results, "error") != nullptr ? "Each bar holds 19 times in 20."
                                                                      : "These are the field's own values.";
  if (column_named(results, "lower") != nullptr)
    explanation += " The value lies between the lower and the upper bound.";
  if (results.rows() > most_rows)
    explanation += concat(" These are the first ", most_rows, " of ", results.rows(), " rows.");
  return section("Results", explanation, table(rows) + (results.rows() > 0 ? axes_table(results) : ""));
}

}  // namespace heap::detail::html
