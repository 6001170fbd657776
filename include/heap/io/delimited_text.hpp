#pragma once

#include <heap/core/config.hpp>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

/// Lines and fields of CSV and its kin. Nothing here follows a locale.
namespace heap::detail {

using Fields = std::vector<std::string_view>;

inline std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

/// Only A to Z change.
inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

/// Removes and returns the first line, which may end in LF, CRLF or CR.
inline std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  return line;
}

/// The length of the quoted text that `text` starts with, in which "" stands for a quote; 0 if there is none.
inline std::size_t quoted_length(std::string_view text) {
  std::size_t length = 0;
  while (text.substr(length).starts_with('"')) {
    const std::size_t closing = text.find('"', length + 1);
    if (closing == std::string_view::npos) break;
    length = closing + 1;
  }
  return length;
}

inline char separator_of(std::string_view line) {
  std::string bare;  // with one quote in the place of each quoted text
  for (line = trimmed(line); !line.empty(); line.remove_prefix(std::max<std::size_t>(1, quoted_length(line)))) {
    bare += line.front();
  }
  // Tabs beside commas only pad them; tabs between numbers separate, and commas then mark decimals.
  const bool padding = bare.find(",\t") != std::string::npos || bare.find("\t,") != std::string::npos;
  for (const char separator : {';', padding ? ',' : '\t', ','}) {
    if (bare.find(separator) != std::string::npos) return separator;
  }
  return ' ';
}

/// Without their quotes. A separator within quotes belongs to its field.
inline Fields split_fields(std::string_view line, char separator) {
  Fields fields;
  if (separator == ' ') line = trimmed(line);
  while (true) {
    line.remove_prefix(std::min(line.find_first_not_of(separator == '\t' ? " " : " \t"), line.size()));
    const std::size_t quoted = quoted_length(line);
    const std::size_t end = line.find(separator, quoted);
    const std::string_view field = trimmed(line.substr(0, end));
    fields.push_back(quoted > 0 && quoted == field.size() ? trimmed(field.substr(1, quoted - 2)) : field);
    if (end == std::string_view::npos) return fields;
    line.remove_prefix(end + 1);
  }
}

/// Spreadsheets leave empty fields at the end of a row.
inline Fields without_empty_end(Fields fields) {
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return fields;
}

}  // namespace heap::detail
