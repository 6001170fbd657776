#include "question.hpp"

#include <heap/io/points_file.hpp>

#include <cstdio>
#include <cstdlib>
#include <iostream>

namespace heap::program {
namespace {

/// For people. It goes to standard error, which leaves the bare answer on standard output.
void print_report(const Report& report) {
  std::fprintf(stderr, "error estimate  %.1e (relative L2, over the region)\n", report.error_estimate);
  std::fprintf(stderr, "initial fit     %.1e\nPDE residual    %.1e\n", report.fit_error, report.residual);
  for (const Violation& v : report.violations) {
    std::fprintf(stderr, "%-15s violated by %.1e rms, %.1e at most\n", v.name.c_str(), v.rms, v.largest);
  }
  std::fprintf(stderr, "ansatz          %s; %d parameters\n", report.ansatz.c_str(), report.parameters);
}

/// Rounded, so that a market's spots come back as they were written.
std::vector<double> centre_of(const detail::Coverage& coverage) {
  std::vector<double> x;
  for (int i = 0; i < coverage.dim(); ++i) {
    x.push_back(std::strtod(detail::html::number((coverage.lower[i] + coverage.upper[i]) / 2, 14).c_str(), nullptr));
  }
  return x;
}

}  // namespace

Question::Question(const QueryArguments& arguments, const detail::Coverage& coverage, double horizon)
    : arguments_(arguments),
      options_{arguments.times, arguments.gradient, arguments.hessian, arguments.rate, arguments.greeks} {
  points_ = arguments.points ? read_points(*arguments.points, coverage.dim())
                             : std::vector<std::vector<double>>{centre_of(coverage)};
  for (std::size_t i = 0; coverage.logarithmic && i < points_.size(); ++i) {
    const double lowest = std::ranges::min(points_[i]);
    detail::require(lowest > 0, arguments.points.value_or(""), ": point ", i + 1, " has the price ", lowest,
                    ", but prices must be positive");
  }
  for (const double t : options_.times) detail::require_between(t, 0, horizon, "--time");
  detail::validate(options_, points_.size(), coverage.dim(), horizon);
  for (const std::string& path : arguments.exports) detail::names_json(path);
}

void Question::answer(const Solution& solution, bool json, const detail::Json& facts, PageOptions page) const {
  const Table& table = page.table.emplace(tabulate(solution, points_, options_));
  for (const std::string& path : arguments_.exports) save_table(table, path);
  if (arguments_.report) save_report(solution, *arguments_.report, page);
  if (json) {
    detail::Json object = detail::table_json(table);
    object.erase("points");  // the caller has them
    object.update(facts);
    std::cout << detail::one_line(object) << '\n';
  } else {
    print(table);
  }
  for (const std::string& warning : table.report.warnings) std::cerr << "heap: warning: " << warning << '\n';
}

void Question::print(const Table& table) const {
  const bool values_alone = detail::column_kinds(options_).size() == 1 && options_.times.size() <= 1;
  if (arguments_.csv || !values_alone) {
    std::cout << to_csv(table);
  } else {
    if (!arguments_.points) {
      std::cerr << "u at t = " << table["time"][0] << " and x = " << detail::html::point_in_words(points_[0]) << ":\n";
    }
    std::cout.precision(9);
    for (const double value : table["value"]) std::cout << value << '\n';
  }
  std::cout.flush();
  print_report(table.report);
}

}  // namespace heap::program
