#pragma once

#include "command.hpp"

namespace heap::program {

struct EvalArguments : RunArguments {
  QueryArguments query;
};

ExitStatus eval_command(const EvalArguments& arguments);

}  // namespace heap::program
