#pragma once

#include "../train.hpp"
#include "common.hpp"

namespace heap::program {

inline CLI::App& add_train(CLI::App& app, TrainArguments& arguments) {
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

}  // namespace heap::program
