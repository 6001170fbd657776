#pragma once

#include <heap/io/json.hpp>
#include <heap/io/report_file.hpp>

#include <vector>

#include "command.hpp"

namespace heap::program {

/// What `solve` and `eval` are asked about a solution. Making one reads and checks all of it, so that a slip costs no
/// solve.
class Question {
 public:
  Question(const QueryArguments& arguments, const detail::Coverage& coverage, double horizon);

  /// Prints the answer, and writes the files that were asked for. `facts` join the JSON object.
  void answer(const Solution& solution, bool json, const detail::Json& facts, PageOptions page) const;

 private:
  void print(const Table& table) const;

  const QueryArguments& arguments_;
  TableOptions options_;
  std::vector<std::vector<double>> points_;
};

}  // namespace heap::program
