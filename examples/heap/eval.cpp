#include "eval.hpp"

#include <heap/io/solution_file.hpp>

#include "engine.hpp"
#include "question.hpp"

namespace heap::program {

ExitStatus eval_command(const EvalArguments& arguments) {
  const Solution solution = load_solution(arguments.file);
  const std::optional<Problem> problem = solution.problem();
  const Question question(arguments.query, extent_of(solution, problem));
  require_outputs(arguments.query.outputs(), {arguments.file, arguments.query.points});
  const Engine engine =
      choose_engine(arguments.query.field ? "cpu" : arguments.device, question.workload(solution.dim()));
  const Table table = question.ask(
      engine, solution, {.seconds = arguments.query.seconds.value_or(0), .seed = arguments.seed.value_or(0)});
  question.answer(solution, arguments.json, {{"status", "evaluated"}},
                  {.title = title_of(arguments.file), .table = table});
  return answered;
}

}  // namespace heap::program
