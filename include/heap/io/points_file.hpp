#pragma once

#include <heap/core/config.hpp>
#include <heap/io/delimited_text.hpp>
#include <heap/io/file.hpp>
#include <heap/io/point_heading.hpp>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <locale>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace heap {
namespace detail {

inline constexpr std::string_view minus_sign = "\u2212";

inline bool has_digit(std::string_view text) { return text.find_first_of("0123456789") != std::string_view::npos; }

/// A word that cannot be a mistyped or missing number. Only a line of such words is a heading.
inline bool is_column_name(std::string_view field) {
  if (field.empty() || field.starts_with(minus_sign) || field.starts_with("\u00A0")) return false;
  const std::string word = lower_case(field);
  for (const char* missing : {"nan", "na", "n/a", "null", "none", "inf", "infinity"}) {
    if (word == missing) return false;
  }
  const auto first = static_cast<unsigned char>(word[0]);
  const bool unit = (first == '(' || first == '[') && !has_digit(word);
  return (first >= 'a' && first <= 'z') || first == '_' || first >= 0x80 || unit;
}

/// "#N/A" and its kin are a spreadsheet's failed cells, not comments.
inline bool is_comment(std::string_view line) {
  line = trimmed(line);
  const Fields failed_cells{"#N/A", "#VALUE!", "#DIV/0!", "#REF!", "#NUM!", "#NAME?"};
  return line.starts_with('#') && std::none_of(failed_cells.begin(), failed_cells.end(),
                                               [&](std::string_view cell) { return line.starts_with(cell); });
}

/// A data frame without column names writes 0, 1, 2, … above its numbers, which would pass for a point.
inline bool is_column_count(const Fields& fields) {
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (fields[i] != std::to_string(i)) return false;
  }
  return fields.size() >= 2;
}

/// The lines above the first point: titles, names, units and comments.
class Preamble {
 public:
  /// Whether the line belongs to it.
  bool takes(std::string_view line, Index number) {
    const bool comment = is_comment(line);
    if (comment) line = trimmed(line).substr(1);
    const char separator = separator_of(line);
    Fields fields = without_empty_end(split_fields(line, separator));
    const auto all = [&](const auto& holds) { return std::all_of(fields.begin(), fields.end(), holds); };
    const bool words = all(is_column_name);
    // A data frame leaves its index column without a name, and beside the coordinates any other name will do.
    const PointHeading heading(fields, number);
    const bool names =
        heading.coordinates() >= 2 || all([](auto field) { return field.empty() || is_column_name(field); });
    if (names && heading.coordinates() > 0 && !heading_) {
      if (!comment && (separator != ' ' || fields.size() == 1)) {
        heading_ = heading;
        return true;
      }
      // Between spaces, a unit stands apart from its name.
      std::erase_if(fields, [](std::string_view field) { return field.starts_with('(') || field.starts_with('['); });
      prose_.emplace(fields, number);
    }
    if (comment || fields.empty()) return true;
    // Below a heading with columns to spare, a lone word is the label of a point whose numbers are missing.
    if (heading_ && heading_->width() > heading_->coordinates() && std::ssize(fields) < heading_->coordinates())
      return false;
    // A second line with digits is more likely a mistyped point than a title.
    return (words || (prose_ && prose_->line() == number)) &&
           !(has_digit(line) && (std::exchange(has_digits_, true) || heading_));
  }

  bool has_numbered_line() const { return has_digits_; }

  /// A comment, or words between spaces, may only mention coordinates: it is the heading if it fits the first row.
  std::optional<PointHeading> heading_of(const Fields& first_row) const {
    const bool fits = prose_ && prose_->coordinates() > 0 && prose_->width() == std::ssize(first_row);
    return heading_ ? heading_ : fits ? prose_ : std::nullopt;
  }

 private:
  std::optional<PointHeading> heading_;
  std::optional<PointHeading> prose_;
  bool has_digits_ = false;
};

/// Reads the rows of one file. A comma that does not separate may be the decimal mark, if the whole file agrees.
class RowReader {
 public:
  RowReader(Index dim, const std::optional<PointHeading>& heading) : dim_(dim), heading_(heading) {
    if (heading) columns_ = heading->columns(dim);
    stream_.imbue(std::locale::classic());
  }

  /// `fields` has no empty end; with it there were `width` of them.
  std::vector<double> operator()(const Fields& fields, Index width, Index line) {
    std::vector<double> point;
    point.reserve(dim_);
    if (heading_) {
      require(std::ssize(fields) <= heading_->width() && width >= heading_->width(), "line ", line, " has ",
              fields.size(), " columns, but the heading on line ", heading_->line(), " has ", heading_->width(),
              "; name every column, leave out thousands separators, and use one separator throughout");
      for (const Index column : columns_) point.push_back(coordinate(fields, column, line));
      return point;
    }
    require(
        std::ssize(fields) <= dim_, "line ", line, " has ", fields.size(), " columns, but the problem has ", dim_,
        " dimensions; remove any index column, labels or thousands separators, or name the coordinates x0, x1, ...");
    for (Index column = 0; column < std::ssize(fields); ++column) point.push_back(coordinate(fields, column, line));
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

  double coordinate(const Fields& fields, Index column, Index line) {
    const std::string_view field = column < std::ssize(fields) ? fields[column] : "";
    const std::optional<double> value = number(field, line);
    if (!value) {
      reject("line ", line, ", column ", column + 1, ": expected a finite number, got \"", field.substr(0, 40), '"',
             field.find(',') != npos ? "; leave out thousands separators, and use one separator throughout" : "",
             is_column_name(field) ? "; headings belong at the top, and a comment starts with #" : "");
    }
    return *value;
  }

  std::optional<double> number(std::string_view field, Index line) {
    std::string text(field);
    if (text.starts_with(minus_sign)) text.replace(0, minus_sign.size(), "-");
    if (point_line_ == 0 && text.find('.') != npos) point_line_ = line;
    if (const std::size_t comma = text.find(','); comma != npos) {
      const std::size_t first = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
      const bool like_thousands = text.size() == comma + 4 && comma > first && comma <= first + 3 && text[first] != '0';
      comma_is_decimal_ |= !like_thousands;
      if (comma_line_ == 0) comma_line_ = line;
      text[comma] = '.';
    }
    if (text.find_first_not_of("0123456789+-.eE") != npos) return std::nullopt;  // libc++ would take hexadecimals
    stream_.clear();
    stream_.str(text);
    double value = 0;
    stream_ >> value;
    const bool read = !stream_.fail() || std::fpclassify(value) == FP_SUBNORMAL;  // which libc++ reads, and flags
    return read && stream_.eof() ? std::optional(value) : std::nullopt;
  }

  Index dim_;
  std::optional<PointHeading> heading_;
  std::vector<Index> columns_;  // of each coordinate, under a heading
  std::istringstream stream_;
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
  detail::Preamble preamble;
  std::optional<detail::RowReader> read_row;
  char separator = ',';
  Index counting_line = 0;
  for (Index number = 1; !text.empty(); ++number) {
    const std::string_view line = detail::take_line(text);
    detail::require(line.size() <= longest_line, "line ", number, " is longer than the limit of 1 MiB");
    if (points.empty() ? preamble.takes(line, number) : detail::is_comment(line)) continue;
    if (points.empty()) separator = detail::separator_of(line);
    detail::Fields fields = detail::split_fields(line, separator);
    const Index width = std::ssize(fields);
    fields = detail::without_empty_end(std::move(fields));
    if (fields.empty()) continue;
    if (points.empty()) {
      const std::optional<detail::PointHeading> heading = preamble.heading_of(fields);
      read_row.emplace(dim, heading);
      if (!heading && !preamble.has_numbered_line() && detail::is_column_count(fields)) counting_line = number;
    }
    const auto has_point = [](std::string_view field) { return field.find('.') != std::string_view::npos; };
    detail::require(counting_line == 0 || points.size() != 1 || std::none_of(fields.begin(), fields.end(), has_point),
                    "line ", counting_line,
                    " (0, 1, ...) may be column numbers or a point; remove it, or write its 0 as 0.0");
    points.push_back((*read_row)(fields, width, number));
    detail::require(std::ssize(points) * dim <= most_coordinates, "the file holds more than the limit of ",
                    most_coordinates, " numbers");
  }
  detail::require(!points.empty(), "the file holds no points");
  read_row->require_one_decimal_mark();
  return points;
}

inline std::vector<std::vector<double>> read_points(const std::filesystem::path& path, Index dim) {
  return detail::naming(path.string(), [&] { return parse_points(detail::read_text(path, 1024), dim); });
}

}  // namespace heap
