// The heap program: this file and options/ read the command line, and each command's own file does the work.
#include "command_line.hpp"

#include <algorithm>
#include <iostream>
#include <new>
#include <string_view>

#include "options/eval.hpp"
#include "options/qp.hpp"
#include "options/solve.hpp"
#include "options/train.hpp"

namespace {

using namespace heap::program;

/// Declares a command's options, and sets `chosen` to run it if the command line names it.
template <class Arguments>
void offer(CLI::App& app, CLI::App& (*add)(CLI::App&, Arguments&), ExitStatus (*command)(const Arguments&),
           std::function<ExitStatus()>& chosen) {
  const auto arguments = std::make_shared<Arguments>();
  add(app, *arguments).callback([=, &chosen] { chosen = [=] { return command(*arguments); }; });
}

ExitStatus run(int argc, char** argv) {
  CLI::App app("Solves PDEs with inequality constraints in many dimensions.", "heap");
  app.set_version_flag("--version", "heap " + std::string(heap::version));
  std::function<ExitStatus()> chosen;
  offer(app, add_solve, solve_command, chosen);
  offer(app, add_eval, eval_command, chosen);
  offer(app, add_train, train_command, chosen);
  offer(app, add_qp, qp_command, chosen);
  app.require_subcommand(0, 1);
  app.footer(
      "Examples:\n"
      "  heap solve examples/problems/american_put.json -o put.safetensors --report put.html\n"
      "  heap eval put.safetensors --greeks --time 0.5,1\n"
      "  heap train examples/problems/burgers_capped.json -o burgers.safetensors --minutes 2\n"
      "  heap solve examples/problems/burgers_capped.json --model burgers.safetensors\n\n"
      "The exit status is 0 for an answer, 1 for a run that failed, 2 for bad input and 130 for interrupted training.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return answered;
  } catch (const CLI::ParseError& error) {
    throw heap::InputError(text_of(error.what(), "; see --help"));
  }
  insist(chosen != nullptr, "name a command: solve, eval, train or qp; see --help");
  return chosen();
}

}  // namespace

int heap::program::run_command_line(int argc, char** argv) {
  const bool json = std::find(argv, argv + argc, std::string_view("--json")) != argv + argc;
  try {
    const ExitStatus status = run(argc, argv);
    if (!std::cout.flush()) throw heap::RunError("standard output cannot be written");
    return status;
  } catch (const heap::InputError& error) {
    return report_failure(json, bad_input, error.what());
  } catch (const std::bad_alloc&) {
    return report_failure(json, run_failed, "out of memory");
  } catch (const std::exception& error) {
    return report_failure(json, run_failed, error.what());
  }
}
