#pragma once

#include "../qp.hpp"
#include "common.hpp"

namespace heap::program {

inline CLI::App& add_qp(CLI::App& app, QpArguments& arguments) {
  CLI::App& qp = add_command(app, arguments, "qp", "Solve a convex quadratic program", "The program, in JSON");
  qp.add_option("--tolerance", arguments.tolerance, "On the relative KKT error; by default 1e-9");
  qp.add_option("--max-iterations", arguments.max_iterations, "Give up after this many steps; by default 2000000")
      ->check(at_least(1));
  qp.footer("Example:\n  heap qp examples/problems/portfolio_qp.json --json");
  return qp;
}

}  // namespace heap::program
