#pragma once

#include <heap/core/config.hpp>
#include <heap/io/file.hpp>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace heap {
namespace detail {

using Fields = std::vector<std::string_view>;

inline std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

/// Removes and returns the first line, which may end in LF, CRLF or CR.
inline std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  return line;
}

inline char separator_of(std::string_view line) {
  for (const char separator : {';', ',', '\t'}) {
    if (trimmed(line).find(separator) != std::string_view::npos) return separator;
  }
  return ' ';
}

/// Without their quotes, and without the empty fields that spreadsheets leave at the end of a row.
inline Fields split_fields(std::string_view line, char separator) {
  Fields fields;
  while (!trimmed(line).empty()) {
    if (separator == ' ') line = trimmed(line);
    const std::size_t end = std::min(line.find(separator), line.size());
    std::string_view field = trimmed(line.substr(0, end));
    if (field.size() >= 2 && field.front() == '"' && field.back() == '"') field = field.substr(1, field.size() - 2);
    fields.push_back(trimmed(field));
    line.remove_prefix(std::min(end + 1, line.size()));
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return fields;
}

/// A word that cannot be a mistyped or missing number. Only a line of such words is a header.
inline bool is_column_name(std::string_view field) {
  if (field.empty() || field.starts_with("\u2212") || field.starts_with("\u00A0")) return false;
  std::string word(field);
  for (char& letter : word) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  for (const char* missing : {"nan", "na", "n/a", "null", "none", "inf", "infinity"}) {
    if (word == missing) return false;
  }
  const auto first = static_cast<unsigned char>(word[0]);
  return std::isalpha(first) != 0 || first == '_' || first >= 0x80;
}

/// A data frame without column names writes 0, 1, 2, … above its numbers, which would pass for a point.
inline bool is_column_count(const Fields& fields) {
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (fields[i] != std::to_string(i)) return false;
  }
  return fields.size() >= 2;
}

inline std::vector<double> parse_point(const Fields& fields, Index dim, Index line) {
  require(std::ssize(fields) <= dim, "line ", line, " has ", fields.size(), " columns, but the problem has ", dim,
          " dimensions; remove any index column or labels");
  std::vector<double> point;
  for (const std::string_view field : fields) {
    const std::string_view digits = field.substr(field.starts_with('+') && !field.starts_with("+-") ? 1 : 0);
    double value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error != std::errc() || end != digits.data() + digits.size() || !std::isfinite(value)) {
      const bool has_comma = field.find(',') != std::string_view::npos;
      reject("line ", line, ", column ", point.size() + 1, ": expected a finite number, got \"", field.substr(0, 40),
             '"', has_comma ? "; write decimals with a point, and use one separator throughout" : "",
             is_column_name(field) ? "; only the first line may be a header, and a comment starts with #" : "");
    }
    point.push_back(value);
  }
  require(std::ssize(point) == dim, "line ", line, " has ", point.size(), " numbers, but the problem has ", dim,
          " dimensions");
  return point;
}

}  // namespace detail

/// One point on each line, as described in docs/formats.md.
inline std::vector<std::vector<double>> parse_points(std::string_view text, Index dim) {
  detail::require(text.find('\0') == std::string_view::npos, "this is not UTF-8 text; save it as UTF-8 CSV");
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<std::vector<double>> points;
  char separator = ',';
  bool header_allowed = true;
  Index counting_line = 0;
  for (Index number = 1; !text.empty(); ++number) {
    const std::string_view line = detail::take_line(text);
    // "#N/A" and its kin are a spreadsheet's failed cells, not comments.
    const std::string_view start = detail::trimmed(line);
    const bool failed_cell =
        std::ranges::any_of(detail::Fields{"#N/A", "#VALUE!", "#DIV/0!", "#REF!", "#NUM!", "#NAME?"},
                            [&](std::string_view cell) { return start.starts_with(cell); });
    if (start.starts_with('#') && !failed_cell) continue;
    if (points.empty()) separator = detail::separator_of(line);
    const detail::Fields fields = detail::split_fields(line, separator);
    if (fields.empty()) continue;
    if (std::exchange(header_allowed, false)) {
      if (std::ranges::all_of(fields, detail::is_column_name)) continue;
      if (detail::is_column_count(fields)) counting_line = number;
    }
    const auto has_point = [](std::string_view field) { return field.find('.') != std::string_view::npos; };
    detail::require(counting_line == 0 || points.size() != 1 || !std::ranges::all_of(fields, has_point), "line ",
                    counting_line, " (0, 1, ...) may be column numbers or a point; remove it, or write its 0 as 0.0");
    points.push_back(detail::parse_point(fields, dim, number));
  }
  detail::require(!points.empty(), "the file holds no points");
  return points;
}

inline std::vector<std::vector<double>> read_points(const std::filesystem::path& path, Index dim) {
  return detail::naming(path.string(), [&] { return parse_points(detail::read_text(path, 1024), dim); });
}

}  // namespace heap
