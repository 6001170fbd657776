#pragma once

#include <heap/io/delimited_text.hpp>
#include <heap/io/file_kind.hpp>
#include <heap/io/json.hpp>
#include <heap/io/table.hpp>

#include <array>
#include <charconv>
#include <filesystem>
#include <string>
#include <vector>

/// Tables as CSV and JSON, described in docs/formats.md. Numbers read back bit for bit.
namespace heap {
namespace detail {

/// "value", "x0", "delta_1", "hessian_0_1" and so on, for every number of a row.
inline std::vector<std::string> column_headings(const Table& table) {
  std::vector<std::string> names;
  for (const Column& column : table.columns) {
    for (Index k = 0; k < table.width(column); ++k) {
      std::string& name = names.emplace_back(column.name == "point" ? "x" : column.name + (column.rank > 0 ? "_" : ""));
      if (column.rank == 2) name += std::to_string(k / table.dim) + '_';
      if (column.rank > 0) name += std::to_string(k % table.dim);
    }
  }
  return names;
}

/// A table is plain data, which a user may have changed.
inline void validate(const Table& table) {
  require(!table.columns.empty() && table.dim > 0, "the table is empty: it comes from `tabulate`");
  for (const Column& column : table.columns) {
    require(std::ssize(column.numbers) == table.rows() * table.width(column), "the table's column ", column.name,
            " does not have ", table.rows(), " rows");
  }
}

/// The next numbers from `next`, as arrays within arrays.
inline Json nested(const double*& next, int rank, int dim) {
  if (rank <= 0) return *next++;
  Json list = Json::array();
  for (int i = 0; i < dim; ++i) list.push_back(nested(next, std::min(rank, 2) - 1, dim));
  return list;
}

inline Json table_json(const Table& table) {
  validate(table);
  const Report& report = table.report;
  Json violations = Json::array();
  for (const Violation& v : report.violations) {
    violations.push_back({{"name", v.name}, {"rms", v.rms}, {"largest", v.largest}});
  }
  Json json{{"error_estimate", report.error_estimate},
            {"warnings", report.warnings},
            {"report",
             {{"fit_error", report.fit_error},
              {"residual", report.residual},
              {"violations", violations},
              {"steps", report.steps},
              {"parameters", report.parameters},
              {"ansatz", report.ansatz}}}};
  for (const Column& column : table.columns) {
    Json& rows = json[column.name + (column.name == "lower" || column.name == "upper" ? "" : "s")] = Json::array();
    const double* next = column.numbers.data();
    for (Index row = 0; row < table.rows(); ++row) rows.push_back(nested(next, column.rank, table.dim));
  }
  return json;
}

}  // namespace detail

/// A header line, then a line for each row. It leaves out the report.
inline std::string to_csv(const Table& table) {
  detail::validate(table);
  std::string text;
  const auto end_line = [&] { text.back() = '\n'; };
  for (const std::string& name : detail::column_headings(table)) text.append(name).push_back(',');
  end_line();
  std::array<char, 32> digits{};
  for (Index row = 0; row < table.rows(); ++row) {
    for (const Column& column : table.columns) {
      for (const double number : std::span(column.numbers).subspan(row * table.width(column), table.width(column))) {
        text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
        text.push_back(',');
      }
    }
    end_line();
  }
  return text;
}

/// One object, on one line.
inline std::string to_json(const Table& table) { return detail::one_line(detail::table_json(table)); }

enum class TableFormat { csv, json };

/// By the name's extension. Any other is an `InputError`.
inline TableFormat table_format(const std::filesystem::path& path) {
  const std::string extension = detail::lower_case(path.extension().string());
  detail::require(extension == ".csv" || extension == ".json", path.string(), ": the name must end in .csv or .json");
  return extension == ".json" ? TableFormat::json : TableFormat::csv;
}

/// As CSV or JSON, by the name's extension. A failed write leaves an older file at `path` whole.
inline void save_table(const Table& table, const std::filesystem::path& path) {
  detail::require_replaceable(path, FileKind::other);
  detail::write_text(path, table_format(path) == TableFormat::json ? to_json(table) + '\n' : to_csv(table));
}

}  // namespace heap
