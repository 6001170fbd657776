// The heap program: this file reads the command line, and commands.cpp does the work.
#include <heap/core/error.hpp>

#include <CLI/CLI.hpp>

#include <algorithm>
#include <iostream>
#include <new>
#include <string_view>

#include "commands.hpp"

namespace {

using namespace heap::program;

/// Unlike CLI11's own ranges, this has a message fit to read and keeps −1 from wrapping round.
CLI::Validator at_least(int lowest) {
  const auto check = [lowest](const std::string& text) -> std::string {
    double value = 0;
    if (CLI::detail::lexical_cast(text, value) && value >= lowest) return "";
    return heap::detail::concat("expected a whole number of at least ", lowest, ", got ", text);
  };
  return {check, ""};
}

CLI::App& add_command(CLI::App& app, Arguments& arguments, const char* name, const char* purpose, const char* file) {
  CLI::App& command = *app.add_subcommand(name, purpose);
  command.add_option("file", arguments.file, file)->required()->type_name("");
  command.add_flag("--json", arguments.json, "Print one JSON object");
  return command;
}

void add_run_options(CLI::App& command, Arguments& arguments) {
  command.add_option("--seed", arguments.seed, "Seed of the random points")->check(at_least(0));
  command.add_option("--device", arguments.device, "Where to compute; auto takes a GPU if there is one")
      ->check(CLI::IsMember({"cpu", "cuda", "auto"}));
}

CLI::App& add_solve(CLI::App& app, Arguments& arguments) {
  CLI::App& solve = add_command(app, arguments, "solve", "Solve a PDE up to its horizon", "The problem, in JSON");
  solve.add_option("--at", arguments.points, "Points, one on each line; by default the region's centre")
      ->type_name("CSV");
  CLI::Option* model = solve.add_option("--model", arguments.model, "Use a model from `heap train`")->type_name("FILE");
  solve.add_option("--method", arguments.method, "What solves each time step's QP; by default gram")
      ->check(CLI::IsMember({"gram", "apdhg"}))
      ->excludes(model);
  solve.add_option("--iterations", arguments.iterations, "Stop A-PDHG after this many steps")
      ->check(at_least(1))
      ->excludes(model);
  solve.add_option("--accuracy", arguments.accuracy, "Trades time for error; by default standard")
      ->check(CLI::IsMember({"draft", "standard", "high"}))
      ->excludes(model);
  add_run_options(solve, arguments);
  solve.footer(
      "Examples:\n"
      "  heap solve examples/problems/american_put.json\n"
      "  heap solve problem.json --at points.csv --json\n"
      "  heap solve problem.json --model family.safetensors");
  return solve;
}

CLI::App& add_train(CLI::App& app, Arguments& arguments) {
  CLI::App& train = add_command(app, arguments, "train", "Train the HEAP operator for a family of problems",
                                "The problem, in JSON, with the ranges to cover under \"family\"");
  train.add_option("-o,--output", arguments.output, "The safetensors file to write")->required()->type_name("FILE");
  train.add_option("--method", arguments.method, "The operator to train")->check(CLI::IsMember({"heap"}));
  CLI::Option* minutes = train.add_option("--minutes", arguments.minutes, "The budget in wall time; by default 1");
  train.add_option("--steps", arguments.steps, "The budget in steps, which makes a run repeatable")
      ->check(at_least(1))
      ->excludes(minutes);
  train.add_flag("--paper", arguments.paper, "Use the paper's operator, sizes and loss");
  add_run_options(train, arguments);
  train.footer("Example:\n  heap train examples/problems/burgers_capped.json -o burgers.safetensors --minutes 2");
  return train;
}

void add_qp(CLI::App& app, Arguments& arguments) {
  CLI::App& qp = add_command(app, arguments, "qp", "Solve a convex quadratic program", "The program, in JSON");
  qp.add_option("--tolerance", arguments.tolerance, "On the relative KKT error; by default 1e-9");
  qp.add_option("--max-iterations", arguments.max_iterations, "Give up after this many steps; by default 2000000")
      ->check(at_least(1));
  qp.footer("Example:\n  heap qp examples/problems/portfolio_qp.json --json");
}

ExitStatus run(int argc, char** argv, Arguments& arguments) {
  CLI::App app("Solves PDEs with inequality constraints in many dimensions.", "heap");
  app.set_version_flag("--version", "heap " + std::string(heap::version));
  const CLI::App& solve = add_solve(app, arguments);
  const CLI::App& train = add_train(app, arguments);
  add_qp(app, arguments);
  app.require_subcommand(0, 1);
  app.footer(
      "Examples:\n"
      "  heap solve examples/problems/american_put.json\n"
      "  heap train examples/problems/burgers_capped.json -o burgers.safetensors --minutes 2\n"
      "  heap solve examples/problems/burgers_capped.json --model burgers.safetensors\n\n"
      "The exit status is 0 for an answer, 1 for a run that failed and 2 for bad input.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return answered;
  } catch (const CLI::ParseError& error) {
    arguments.json = std::find(argv, argv + argc, std::string_view("--json")) != argv + argc;
    heap::detail::reject(error.what(), "; see --help");
  }
  heap::detail::require(!app.get_subcommands().empty(), "name a command: solve, train or qp; see --help");
  return solve.parsed() ? solve_command(arguments) : train.parsed() ? train_command(arguments) : qp_command(arguments);
}

}  // namespace

int main(int argc, char** argv) {
  Arguments arguments;
  try {
    const ExitStatus status = run(argc, argv, arguments);
    if (!std::cout.flush()) throw heap::RunError("standard output cannot be written");
    return status;
  } catch (const heap::InputError& error) {
    return report_failure(arguments, bad_input, error.what());
  } catch (const std::bad_alloc&) {
    return report_failure(arguments, run_failed, "out of memory");
  } catch (const std::exception& error) {
    return report_failure(arguments, run_failed, error.what());
  }
}
