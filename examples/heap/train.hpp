#pragma once

#include "command.hpp"

namespace heap::program {

struct TrainArguments : RunArguments {
  std::optional<std::string> method;
  std::string output;
  std::optional<double> minutes;
  std::optional<int> steps;
  bool paper = false;
  bool resume = false;
  std::optional<std::string> gradient;
  std::optional<std::string> random_start;
  std::optional<std::string> log;
  std::optional<std::string> report;
  std::optional<double> checkpoint_seconds;
};

ExitStatus train_command(const TrainArguments& arguments);

}  // namespace heap::program
