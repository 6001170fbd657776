#include "question.hpp"

#include <heap/io/points_file.hpp>

#include <cstdio>
#include <iomanip>
#include <iostream>

namespace heap::program {
namespace {

/// For people. It goes to standard error, which leaves the bare answer on standard output.
void print_report(const Report& report) {
  std::fprintf(stderr, "error estimate  %.1e (of the field: relative L2, over the region)\n", report.error_estimate);
  std::fprintf(stderr, "initial fit     %.1e\nPDE residual    %.1e\n", report.fit_error, report.residual);
  for (const Violation& v : report.violations) {
    std::fprintf(stderr, "%-15s violated by %.1e rms, %.1e at most\n", v.name.c_str(), v.rms, v.largest);
  }
  std::fprintf(stderr, "ansatz          %s; %d parameters\n", report.ansatz.c_str(), report.parameters);
}

void print_bars(const Table& table) {
  const auto [least, most] = std::ranges::minmax(table["error"]);
  if (table.rows() > 1)
    return void(std::fprintf(stderr, "error bars      from %.1e to %.1e (95%%); --csv lists them\n", least, most));
  std::fprintf(stderr, "error bar       %.1e (95%%)\n", most);
  if (std::ranges::count(table.columns, "lower", &Column::name) > 0)
    std::fprintf(stderr, "bracket         %.7g to %.7g\n", table["lower"][0], table["upper"][0]);
}

/// Rounded, so that a market's spots come back as they were written.
std::vector<double> centre_of(const std::vector<Interval>& region) {
  std::vector<double> x;
  for (const auto& [lower, upper] : region) x.push_back(std::stod(text_of(std::setprecision(14), (lower + upper) / 2)));
  return x;
}

std::string in_words(const std::vector<double>& x) {
  constexpr std::size_t longest = 8;
  if (x.size() > 1 && std::ranges::min(x) == std::ranges::max(x)) return text_of(x[0], " in every coordinate");
  std::string text;
  for (std::size_t i = 0; i < std::min(x.size(), longest); ++i) text += text_of(i > 0 ? ", " : "(", x[i]);
  return text + (x.size() > longest ? ", …)" : ")");
}

}  // namespace

Question::Question(const QueryArguments& arguments, const Extent& extent)
    : arguments_(arguments),
      options_{arguments.times, arguments.gradient, arguments.hessian, arguments.rate, arguments.greeks} {
  const auto dim = static_cast<int>(extent.region.size());
  points_ = arguments.points
                ? read_points(*arguments.points, dim)
                : std::vector<std::vector<double>>{extent.spots.empty() ? centre_of(extent.region) : extent.spots};
  for (std::size_t i = 0; extent.has_prices && i < points_.size(); ++i) {
    const double lowest = std::ranges::min(points_[i]);
    insist(lowest > 0, arguments.points.value_or(""), ": point ", i + 1, " has the price ", lowest,
           ", but prices must be positive");
  }
  for (const double t : options_.times)
    insist(t >= 0 && t <= extent.horizon, "--time must be between 0 and ", extent.horizon, ", got ", t);
  insist(arguments.tolerance.value_or(1) > 0, "--tolerance must be above 0");
  insist(arguments.seconds.value_or(1) > 0, "--seconds must be above 0");
  if (!arguments.field)
    options_.answers = {.tolerance = arguments.tolerance.value_or(0), .seconds = arguments.seconds.value_or(0)};
  options_.correlations = arguments.correlations;
  insist(extent.has_prices || !arguments.correlations, "--correlations needs a market or a lognormal diffusion");
  validate(options_, points_.size(), dim, extent.horizon);
  for (const std::string& path : arguments.exports) table_format(path);
}

Table Question::ask(const Engine& engine, const Solution& solution, AnswerOptions effort) const {
  TableOptions options = options_;
  effort.tolerance = arguments_.tolerance.value_or(0);
  if (options.answers) options.answers = effort;
  return engine.tabulate(solution, points_, options);
}

void Question::answer(const Solution& solution, bool json, const Json& facts, PageOptions page) const {
  Table& table = page.table.value();
  for (const std::string& path : arguments_.exports) save_table(table, path);
  if (arguments_.report) save_report(solution, *arguments_.report, page);
  if (json) {
    std::erase_if(table.columns, [](const Column& column) { return column.name == "point"; });  // the caller has them
    // The two objects become one.
    const std::string head = one_line(facts);
    std::cout << head.substr(0, head.size() - 1) << ',' << std::string_view(to_json(table)).substr(1) << '\n';
  } else {
    print(table);
  }
  for (const std::string& warning : table.report.warnings) std::cerr << "heap: warning: " << warning << '\n';
}

void Question::print(const Table& table) const {
  const bool values_alone = !options_.gradient && !options_.hessian && !options_.rate && !options_.greeks &&
                            !options_.correlations && options_.times.size() <= 1;
  if (arguments_.csv || !values_alone) {
    std::cout << to_csv(table);
  } else {
    if (!arguments_.points) {
      std::cerr << "u at t = " << table["time"][0] << " and x = " << in_words(points_[0]) << ":\n";
    }
    std::cout.precision(9);
    for (const double value : table["value"]) std::cout << value << '\n';
  }
  std::cout.flush();
  if (options_.answers) print_bars(table);
  if (table.report.parameters > 0) print_report(table.report);
}

}  // namespace heap::program
