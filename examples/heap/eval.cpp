#include "eval.hpp"

#include <heap/io/solution_file.hpp>

#include "question.hpp"

namespace heap::program {

ExitStatus eval_command(const EvalArguments& arguments) {
  const Solution solution = load_solution(arguments.file);
  const std::optional<Problem> problem = solution.problem();
  const Question question(arguments.query, extent_of(solution, problem && problem->equation().is_lognormal()));
  require_outputs(arguments.query.outputs(), {arguments.file, arguments.query.points});
  question.answer(solution, arguments.json, {{"status", "evaluated"}}, {.title = arguments.file});
  return answered;
}

}  // namespace heap::program
