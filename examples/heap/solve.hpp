#pragma once

#include "command.hpp"

namespace heap::program {

struct SolveArguments : RunArguments {
  QueryArguments query;
  std::optional<std::string> output;
  std::optional<std::string> model;
  std::optional<std::string> method;
  std::optional<int> iterations;
  std::optional<std::string> accuracy;
  std::optional<std::string> precision;
};

ExitStatus solve_command(const SolveArguments& arguments);

}  // namespace heap::program
