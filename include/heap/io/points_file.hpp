#pragma once

#include <heap/core/config.hpp>
#include <heap/io/file.hpp>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <optional>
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
  // Tabs beside commas only pad them; tabs between numbers separate, and commas then mark decimals.
  const bool padding = line.find(",\t") != std::string_view::npos || line.find("\t,") != std::string_view::npos;
  for (const char separator : {';', padding ? ',' : '\t', ','}) {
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

inline constexpr std::string_view minus_sign = "\u2212";

inline bool has_digit(std::string_view text) { return text.find_first_of("0123456789") != std::string_view::npos; }

/// A word that cannot be a mistyped or missing number. Only a line of such words is a heading.
inline bool is_column_name(std::string_view field) {
  if (field.empty() || field.starts_with(minus_sign) || field.starts_with("\u00A0")) return false;
  std::string word(field);
  for (char& letter : word) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  for (const char* missing : {"nan", "na", "n/a", "null", "none", "inf", "infinity"}) {
    if (word == missing) return false;
  }
  const auto first = static_cast<unsigned char>(word[0]);
  const bool unit = (first == '(' || first == '[') && !has_digit(word);
  return std::isalpha(first) != 0 || first == '_' || first >= 0x80 || unit;
}

/// "#N/A" and its kin are a spreadsheet's failed cells, not comments.
inline bool is_comment(std::string_view line) {
  line = trimmed(line);
  return line.starts_with('#') && std::ranges::none_of(Fields{"#N/A", "#VALUE!", "#DIV/0!", "#REF!", "#NUM!", "#NAME?"},
                                                       [&](std::string_view cell) { return line.starts_with(cell); });
}

/// A data frame without column names writes 0, 1, 2, … above its numbers, which would pass for a point.
inline bool is_column_count(const Fields& fields) {
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (fields[i] != std::to_string(i)) return false;
  }
  return fields.size() >= 2;
}

/// Reads the rows of one file. Between semicolons or tabs a comma may be the decimal mark, if the whole file agrees.
class RowReader {
 public:
  explicit RowReader(Index dim) : dim_(dim) {}

  std::vector<double> operator()(const Fields& fields, Index line) {
    require(std::ssize(fields) <= dim_, "line ", line, " has ", fields.size(), " columns, but the problem has ", dim_,
            " dimensions; remove any index column, labels or thousands separators");
    std::vector<double> point;
    for (const std::string_view field : fields) {
      const std::optional<double> value = number(field, line);
      if (!value) {
        reject("line ", line, ", column ", point.size() + 1, ": expected a finite number, got \"", field.substr(0, 40),
               '"', field.find(',') != npos ? "; leave out thousands separators, and use one separator throughout" : "",
               is_column_name(field) ? "; headings belong at the top, and a comment starts with #" : "");
      }
      point.push_back(*value);
    }
    require(std::ssize(point) == dim_, "line ", line, " has ", point.size(), " numbers, but the problem has ", dim_,
            " dimensions; check that it uses one separator throughout");
    return point;
  }

  void require_one_decimal_mark() const {
    require(comma_line_ == 0 || point_line_ == 0, "line ", comma_line_, " has a comma in a number and line ",
            point_line_, " a point; write decimals with a point, and leave out thousands separators");
    require(comma_line_ == 0 || comma_is_decimal_, "line ", comma_line_,
            " has a comma that may mark decimals or thousands; write decimals with a point");
  }

 private:
  static constexpr std::size_t npos = std::string_view::npos;

  std::optional<double> number(std::string_view field, Index line) {
    std::string text(field);
    if (text.starts_with(minus_sign)) text.replace(0, minus_sign.size(), "-");
    if (text.starts_with('+') && !text.starts_with("+-")) text.erase(0, 1);
    if (point_line_ == 0 && text.find('.') != npos) point_line_ = line;
    if (const std::size_t comma = text.find(','); comma != npos) {
      const std::size_t first = text.starts_with('-') ? 1 : 0;
      const bool like_thousands = text.size() == comma + 4 && comma > first && comma <= first + 3 && text[first] != '0';
      comma_is_decimal_ |= !like_thousands;
      if (comma_line_ == 0) comma_line_ = line;
      text[comma] = '.';
    }
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
    return value;
  }

  Index dim_;
  Index point_line_ = 0;  // the first with each mark in a number
  Index comma_line_ = 0;
  bool comma_is_decimal_ = false;
};

}  // namespace detail

/// One point on each line, as described in docs/formats.md.
inline std::vector<std::vector<double>> parse_points(std::string_view text, Index dim) {
  constexpr Index most_coordinates = 50'000'000;
  constexpr std::size_t longest_line = 1 << 20;
  detail::require(text.find('\0') == std::string_view::npos, "this is not UTF-8 text; save it as UTF-8 CSV");
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<std::vector<double>> points;
  detail::RowReader read_row(dim);
  char separator = ',';
  bool numbered_heading = false;
  Index counting_line = 0;
  for (Index number = 1; !text.empty(); ++number) {
    const std::string_view line = detail::take_line(text);
    detail::require(line.size() <= longest_line, "line ", number, " is longer than the limit of 1 MiB");
    if (detail::is_comment(line)) continue;
    if (points.empty()) separator = detail::separator_of(line);
    const detail::Fields fields = detail::split_fields(line, separator);
    if (fields.empty()) continue;
    if (points.empty()) {
      // Titles and units may come with the names, but a second line with digits is more likely a mistyped point.
      const bool words = std::ranges::all_of(fields, detail::is_column_name);
      if (words && !(detail::has_digit(line) && std::exchange(numbered_heading, true))) continue;
      if (!numbered_heading && detail::is_column_count(fields)) counting_line = number;
    }
    const auto has_point = [](std::string_view field) { return field.find('.') != std::string_view::npos; };
    detail::require(counting_line == 0 || points.size() != 1 || std::ranges::none_of(fields, has_point), "line ",
                    counting_line, " (0, 1, ...) may be column numbers or a point; remove it, or write its 0 as 0.0");
    points.push_back(read_row(fields, number));
    detail::require(std::ssize(points) * dim <= most_coordinates, "the file holds more than the limit of ",
                    most_coordinates, " numbers");
  }
  read_row.require_one_decimal_mark();
  detail::require(!points.empty(), "the file holds no points");
  return points;
}

inline std::vector<std::vector<double>> read_points(const std::filesystem::path& path, Index dim) {
  return detail::naming(path.string(), [&] { return parse_points(detail::read_text(path, 1024), dim); });
}

}  // namespace heap
