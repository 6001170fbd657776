#pragma once

#include "command.hpp"

namespace heap::program {

struct EvalArguments : CommonArguments {
  QueryArguments query;
};

ExitStatus eval_command(const EvalArguments& arguments);

}  // namespace heap::program
