#pragma once

#include "command.hpp"

namespace heap::program {

struct TrainArguments : RunArguments {
  std::optional<std::string> method;
  std::string output;
  std::optional<double> minutes;
  std::optional<int> steps;
  bool paper = false;
};

ExitStatus train_command(const TrainArguments& arguments);

}  // namespace heap::program
