#include "solve.hpp"

#include <heap/io/model_file.hpp>
#include <heap/io/points_file.hpp>
#include <heap/io/problem_file.hpp>
#include <heap/io/results.hpp>

#include <chrono>
#include <cstdio>
#include <iostream>

#include "engine.hpp"

namespace heap::program {
namespace {

using detail::concat;
using detail::require;
using Points = std::vector<std::vector<double>>;

/// The file's settings, overridden by the command line.
SolveOptions solve_options(const ProblemFile& file, const SolveArguments& arguments) {
  SolveOptions options = file.solve_options();
  const auto word = [](const std::string& text, auto meaning) {
    return meaning(detail::JsonValue(detail::Json(text)));
  };
  if (arguments.accuracy) options.accuracy = word(*arguments.accuracy, detail::accuracy_named);
  if (arguments.method) options.method = word(*arguments.method, detail::method_named);
  if (options.method != Method::apdhg) options.iterations = 0;
  if (arguments.iterations) {
    require(arguments.method != "gram", "--iterations counts A-PDHG's steps, so it excludes --method gram");
    options.method = Method::apdhg;
    options.iterations = *arguments.iterations;
  }
  options.seed = arguments.seed.value_or(0);
  detail::validate(options);
  return options;
}

/// Read and checked before the solve, so that a slip in them costs no time.
Points points_of(const ProblemFile& file, const SolveArguments& arguments) {
  const auto [lower, upper] = file.description().domain.region;
  if (!arguments.points) return {std::vector<double>(file.description().dim(), (lower + upper) / 2)};
  Points points = read_points(*arguments.points, file.description().dim());
  if (std::holds_alternative<Problem<BlackScholes>>(file.problem())) {
    for (std::size_t i = 0; i < points.size(); ++i) {
      const double lowest = std::ranges::min(points[i]);
      require(lowest > 0, *arguments.points, ": point ", i + 1, " has the price ", lowest,
              ", but prices must be positive");
    }
  }
  return points;
}

/// One warning, however many points lie outside the region.
void warn_of_far_points(const Solution& solution, const Points& points, std::vector<std::string>& warnings) {
  std::string first;
  std::size_t count = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto warning = solution.warning_at(points[i]);
    if (warning && count++ == 0) first = concat("point ", i + 1, ": ", *warning);
  }
  if (count > 0) warnings.push_back(count == 1 ? first : concat(first, " (and ", count - 1, " more points)"));
}

/// For people. It goes to standard error, which leaves the bare values on standard output.
void print_report(const Report& report, const detail::RunFacts& run) {
  std::fprintf(stderr, "error estimate  %.1e (relative L2, over the region)\n", report.error_estimate);
  std::fprintf(stderr, "initial fit     %.1e\nPDE residual    %.1e\n", report.fit_error, report.residual);
  for (const Violation& v : report.violations) {
    std::fprintf(stderr, "%-15s violated by %.1e rms, %.1e at most\n", v.name.c_str(), v.rms, v.largest);
  }
  std::fprintf(stderr, "ansatz          %s; %d parameters\n", report.ansatz.c_str(), report.parameters);
  std::fprintf(stderr, "run             %s, %d steps, %.2f s\n", concat(run.method, " on ", run.device).c_str(),
               report.steps, run.seconds);
}

}  // namespace

ExitStatus solve_command(const SolveArguments& arguments) {
  const ProblemFile file = read_problem(arguments.file);
  const SolveOptions options = solve_options(file, arguments);
  const Points points = points_of(file, arguments);
  const std::optional<Model> model = arguments.model ? std::optional(load_model(*arguments.model)) : std::nullopt;
  const Engine engine = choose_engine(arguments.device);

  const auto start = std::chrono::steady_clock::now();
  const Solution solution =
      model ? engine.solve_with_model(file.problem(), *model, options.seed) : engine.solve(file.problem(), options);
  std::vector<double> coordinates;
  for (const auto& point : points) coordinates.insert(coordinates.end(), point.begin(), point.end());
  const std::vector<double> values = solution.values(coordinates);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) throw RunError(concat("the value at point ", i + 1, " is not finite"));
  }
  Report report = solution.report();
  warn_of_far_points(solution, points, report.warnings);
  const detail::RunFacts run{model                            ? "heap"
                             : options.method == Method::gram ? "gram"
                                                              : "apdhg",
                             engine.device,
                             std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};

  if (arguments.json) {
    std::cout << solution_json(values, report, run) << '\n';
  } else {
    if (!arguments.points) std::cerr << "u at the horizon, with every coordinate at " << points[0][0] << ":\n";
    std::cout.precision(9);
    for (const double value : values) std::cout << value << '\n';
    std::cout.flush();
    print_report(report, run);
  }
  for (const std::string& warning : report.warnings) std::cerr << "heap: warning: " << warning << '\n';
  return answered;
}

}  // namespace heap::program
