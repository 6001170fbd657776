#pragma once

#include <heap/core/error.hpp>

#include <array>
#include <charconv>
#include <string>
#include <string_view>
#include <vector>

/// HTML in pieces. An argument is plain text, and is escaped here, unless its name says that it is markup.
namespace heap::detail::html {

inline std::string escaped(std::string_view text) {
  std::string markup;
  for (const char letter : text) {
    if (std::string_view("&<>\"'").find(letter) != std::string_view::npos) {
      markup += "&#" + std::to_string(letter) + ';';
    } else {
      markup += static_cast<unsigned char>(letter) < ' ' && letter != '\n' ? ' ' : letter;
    }
  }
  return markup;
}

/// The same in every locale.
inline std::string number(double value, int digits = 4) {
  std::array<char, 32> text{};
  const double unsigned_zero = value + 0.0;
  return {text.data(),
          std::to_chars(text.data(), text.data() + text.size(), unsigned_zero, std::chars_format::general, digits).ptr};
}

inline std::string element(std::string_view tag, std::string_view text) {
  return concat('<', tag, '>', escaped(text), "</", tag, ">\n");
}

using Row = std::vector<std::string>;

/// The first row is the heading.
inline std::string table(const std::vector<Row>& rows) {
  std::string markup = "<div class=\"wide\"><table>\n";
  for (const Row& row : rows) {
    markup += "<tr>";
    for (const std::string& cell : row) markup += element(&row == rows.data() ? "th" : "td", cell);
    markup += "</tr>\n";
  }
  return markup + "</table></div>\n";
}

inline std::string section(std::string_view heading, std::string_view explanation, std::string_view markup) {
  return concat(element("h2", heading), element("p", explanation), markup);
}

/// The policy keeps a browser from running or fetching anything, whatever the page holds.
inline std::string page(std::string_view title, std::string_view body_markup) {
  constexpr const char* head = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"/>
<style>
body { font: 15px/1.45 sans-serif; color: #1f2933; background: #fff; max-width: 960px; margin: 2em auto; padding: 0 1em; }
h1, li { overflow-wrap: anywhere; }
h2 { margin: 1.6em 0 0.3em; border-bottom: 1px solid #d5dae0; }
svg { max-width: 100%; margin: 0 8px 8px 0; }
table { border-collapse: collapse; margin-bottom: 1em; }
th, td { text-align: left; padding: 0.15em 1.2em 0.15em 0; border-bottom: 1px solid #e8ebee; white-space: nowrap; }
pre { background: #f4f6f8; padding: 0.8em; white-space: pre-wrap; overflow-wrap: anywhere; max-height: 30em; overflow: auto; }
.prose td { white-space: normal; overflow-wrap: anywhere; vertical-align: top; }
.prose td:first-child { white-space: nowrap; }
.wide { overflow-x: auto; }
.warnings { background: #fff4e0; border-left: 4px solid #d9822b; padding: 0.6em 0.8em 0.6em 2em; }
</style>
)";
  return concat(head, element("title", title), "</head>\n<body>\n", element("h1", title), body_markup,
                "</body>\n</html>\n");
}

}  // namespace heap::detail::html
