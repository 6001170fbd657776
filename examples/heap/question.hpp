#pragma once

#include <heap/io/report_file.hpp>

#include <vector>

#include "command.hpp"
#include "engine.hpp"
#include "results.hpp"

namespace heap::program {

/// Where a problem or a solution has answers.
struct Extent {
  std::vector<Interval> region;
  double horizon;
  bool has_prices;            // which must be positive
  std::vector<double> spots;  // of an option
};

Extent extent_of(const auto& problem_or_solution, const std::optional<Problem>& problem) {
  Extent extent{{},
                problem_or_solution.horizon(),
                problem && problem->equation().is_lognormal(),
                problem ? problem->spots() : std::vector<double>()};
  for (int i = 0; i < problem_or_solution.dim(); ++i) extent.region.push_back(problem_or_solution.region(i));
  return extent;
}

/// What `solve` and `eval` are asked about a solution. Making one reads and checks all of it, so that a slip costs no
/// solve.
class Question {
 public:
  Question(const QueryArguments& arguments, const Extent& extent);

  /// Of `ask`. The field alone is read on the host, and counts as none.
  Workload workload(int dim) const {
    return options_.answers ? answers_workload(dim, std::ssize(points_), *options_.answers) : Workload{};
  }

  /// The command line's tolerance joins `effort`.
  Table ask(const Engine& engine, const Solution& solution, AnswerOptions effort) const;

  /// Prints the page's table, and writes the files that were asked for. `facts` join the JSON object.
  void answer(const Solution& solution, bool json, const Json& facts, PageOptions page) const;

 private:
  void print(const Table& table) const;

  const QueryArguments& arguments_;
  TableOptions options_;
  std::vector<std::vector<double>> points_;
};

}  // namespace heap::program
