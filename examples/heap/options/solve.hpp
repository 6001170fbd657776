#pragma once

#include "../solve.hpp"
#include "query.hpp"

namespace heap::program {

inline CLI::App& add_solve(CLI::App& app, SolveArguments& arguments) {
  CLI::App& solve = add_command(app, arguments, "solve", "Solve a PDE up to its horizon", "The problem, in JSON");
  solve.add_option("-o,--output", arguments.output, "Save the solution, for `heap eval`")->type_name("FILE");
  CLI::Option* model = solve.add_option("--model", arguments.model, "Use a model from `heap train`")->type_name("FILE");
  solve.add_option("--method", arguments.method, "What solves each time step's QP; by default gram")
      ->check(CLI::IsMember({"gram", "apdhg"}))
      ->excludes(model);
  solve.add_option("--iterations", arguments.iterations, "Stop A-PDHG after this many steps")
      ->check(at_least(1))
      ->excludes(model);
  solve.add_option("--accuracy", arguments.accuracy, "Aims at an error of 1e-2, 1e-3 or 1e-4; by default standard")
      ->check(CLI::IsMember({"draft", "standard", "high"}))
      ->excludes(model);
  solve
      .add_option("--precision", arguments.precision,
                  "of a fitted network; by default float where that costs no accuracy")
      ->check(CLI::IsMember({"float", "double"}))
      ->excludes(model);
  add_run_options(solve, arguments);
  add_query_options(solve, arguments.query);
  solve.footer(
      "Examples:\n"
      "  heap solve examples/problems/american_put.json\n"
      "  heap solve problem.json --at points.csv --json\n"
      "  heap solve problem.json -o solution.safetensors --report solution.html\n"
      "  heap solve problem.json --model family.safetensors");
  return solve;
}

}  // namespace heap::program
