#pragma once

#include <heap/io/report/markup.hpp>
#include <heap/pde/setting.hpp>
#include <heap/solution/solution.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace heap::detail::html {

using Statement = std::vector<std::pair<std::string, std::string>>;

inline Statement statement_of(const Solution& solution) {
  constexpr std::size_t most_numbers = 24;
  Statement entries{{"dimensions", std::to_string(solution.dim())}, {"horizon", number(solution.horizon(), 6)}};
  std::string region;
  for (int i = 0; i < solution.dim(); ++i)
    region += concat(i > 0 ? " × [" : "[", number(solution.region(i).lower, 6), ", ",
                     number(solution.region(i).upper, 6), ']');
  entries.emplace_back("region", region);
  const std::optional<Problem> problem = solution.problem();
  if (!problem) return entries;
  const Setting& setting = setting_of(*problem);
  entries.emplace_back("equation", setting.name());
  for (const ConstraintData& constraint : setting.constraints)
    entries.emplace_back("constraint", constraint.signature());
  for (const EventData& event : setting.timetable.events()) {
    std::string times;
    for (const double t : event.times) times += (times.empty() ? "[" : ", ") + number(t, 6);
    entries.emplace_back(event.moves() ? "event that moves the point, at t" : "event at t", times + ']');
  }
  const std::vector<Coefficient>& numbers = Access::data(setting.equation)->coefficients;
  for (std::size_t k = 0; k < std::min(numbers.size(), most_numbers); ++k)
    entries.emplace_back(numbers[k].name, number(numbers[k].value, 6));
  if (numbers.size() > most_numbers) entries.emplace_back("…", concat(numbers.size() - most_numbers, " more numbers"));
  return entries;
}

/// A long list is cut after one of its entries.
inline std::string statement_section(const Solution& solution, const Statement& given) {
  constexpr std::size_t longest = 400;
  std::vector<Row> rows{{"What", "Is"}};
  for (const auto& [name, text] : given.empty() ? statement_of(solution) : given) {
    const std::size_t cut = text.starts_with('[') ? text.find(',', longest) : std::string::npos;
    rows.push_back({name, cut == std::string::npos ? text : text.substr(0, cut) + ", …"});
  }
  return element("h2", "The problem") + "<div class=\"prose\">" + table(rows) + "</div>\n";
}

}  // namespace heap::detail::html
