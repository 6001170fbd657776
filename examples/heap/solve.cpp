#include "solve.hpp"

#include <heap/io/model_file.hpp>
#include <heap/io/problem_file.hpp>
#include <heap/io/solution_file.hpp>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <map>
#include <utility>

#include "engine.hpp"
#include "progress_line.hpp"
#include "question.hpp"

namespace heap::program {
namespace {

/// The file's settings, overridden by the command line.
SolveOptions solve_options(const ProblemFile& file, const SolveArguments& arguments) {
  SolveOptions options = file.solve_options();
  const std::map<std::string, Accuracy> accuracies{
      {"draft", Accuracy::draft}, {"standard", Accuracy::standard}, {"high", Accuracy::high}};
  if (arguments.accuracy) {
    options.accuracy = accuracies.at(*arguments.accuracy);
    options.tolerance = 0;
  }
  options.tolerance = arguments.query.tolerance.value_or(options.tolerance);
  options.seconds = arguments.query.seconds.value_or(options.seconds);
  if (arguments.method) options.method = arguments.method == "gram" ? Method::gram : Method::apdhg;
  if (options.method != Method::apdhg) options.iterations = 0;
  if (arguments.iterations) {
    insist(arguments.method != "gram", "--iterations counts A-PDHG's steps, so it excludes --method gram");
    options.method = Method::apdhg;
    options.iterations = *arguments.iterations;
  }
  options.seed = arguments.seed.value_or(0);
  options.on_demand = !arguments.output && !arguments.query.field && !arguments.query.report;
  validate(options);
  return options;
}

}  // namespace

ExitStatus solve_command(const SolveArguments& arguments) {
  const ProblemFile file = read_problem(arguments.file);
  const Problem problem = file.problem();
  const Question question(arguments.query, extent_of(problem, problem));
  SolveOptions options = solve_options(file, arguments);
  const std::optional<Model> model = arguments.model ? std::optional(load_model(*arguments.model)) : std::nullopt;
  std::vector<Output> outputs = arguments.query.outputs();
  outputs.push_back({arguments.output, FileKind::solution});
  require_outputs(outputs, {arguments.file, arguments.query.points, arguments.model});
  const Workload work = model ? model_workload(*model, 1) : solve_workload(problem, options);
  const Engine engine = choose_engine(arguments.device, work + question.workload(problem.dim()));

  const auto start = std::chrono::steady_clock::now();
  const Solution solution = [&] {
    ProgressLine line;
    line.announce(model ? "solving" : "choosing the ansatz");
    // Adaptive steps lengthen about as √t while a solution smooths, so the work goes with that root too.
    const bool adaptive = options.time_steps == 0 && options.method == Method::gram;
    int pass = 1;
    double reached = 0;
    options.progress = [&](double share) {
      pass += share < std::exchange(reached, share) ? 1 : 0;
      line.advance(adaptive ? std::sqrt(share) : share, "pass %d, t = %.3g", pass, share * problem.horizon());
    };
    const ModelSolveOptions checked{.seed = options.seed, .tolerance = arguments.query.tolerance.value_or(0.02)};
    Solution solved = model ? engine.solve_with_model({problem}, *model, checked)[0]
                            : engine.solve(problem, options, arguments.precision.value_or("auto"));
    line.announce("estimating the error");
    if (solved.has_field()) solved.report();
    return solved;
  }();
  if (arguments.output) save_solution(solution, *arguments.output, file.text());
  const Table table = [&] {
    ProgressLine line;
    line.announce("answering at the points");
    return question.ask(engine, solution, {.seconds = model ? options.seconds : 0});
  }();
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

  const bool by_model = table.report.is_from_model;
  const std::string method = by_model ? (model->options.kind == OperatorKind::cso ? "cso" : "heap")
                             : model || options.method == Method::gram ? "gram"
                                                                       : "apdhg";
  question.answer(solution, arguments.json,
                  {{"status", "solved"}, {"method", method}, {"device", engine.device}, {"seconds", seconds}},
                  {.title = title_of(arguments.file),
                   .notes = file.source(),
                   .table = table,
                   .training = by_model ? std::optional(model->training) : std::nullopt,
                   .statement = file.statement()});
  if (!arguments.json) {
    std::fprintf(stderr, "run             %s, %d steps, %.2f s\n", text_of(method, " on ", engine.device).c_str(),
                 table.report.steps, seconds);
  }
  return answered;
}

}  // namespace heap::program
