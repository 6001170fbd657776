#pragma once

#include "../eval.hpp"
#include "query.hpp"

namespace heap::program {

inline CLI::App& add_eval(CLI::App& app, EvalArguments& arguments) {
  CLI::App& eval = add_command(app, arguments, "eval", "Evaluate a saved solution", "The file from `heap solve -o`");
  add_run_options(eval, arguments);
  add_query_options(eval, arguments.query);
  eval.footer(
      "Examples:\n"
      "  heap eval put.safetensors --at points.csv\n"
      "  heap eval put.safetensors --at points.csv --greeks --time 0.25,0.5 --export greeks.csv");
  return eval;
}

}  // namespace heap::program
