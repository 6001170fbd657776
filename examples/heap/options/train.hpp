#pragma once

#include "../train.hpp"
#include "common.hpp"

namespace heap::program {

inline CLI::App& add_train(CLI::App& app, TrainArguments& arguments) {
  CLI::App& train = add_command(app, arguments, "train", "Train an operator for a family of problems",
                                "The problem, in JSON, with the ranges to cover under \"family\"");
  train.add_option("-o,--output", arguments.output, "The safetensors file to write")->required()->type_name("FILE");
  train.add_option("--method", arguments.method, "HEAP, the default, or the paper's baseline")
      ->check(CLI::IsMember({"heap", "cso"}));
  CLI::Option* minutes = train.add_option("--minutes", arguments.minutes, "The budget in wall time; by default 1");
  train.add_option("--steps", arguments.steps, "The budget in steps, which makes a run repeatable")
      ->check(at_least(1))
      ->excludes(minutes);
  train.add_flag("--resume", arguments.resume, "Go on from OUTPUT.checkpoint, or else from the finished OUTPUT");
  train.add_option("--checkpoint-seconds", arguments.checkpoint_seconds, "The time between checkpoints; by default 30");
  train.add_option("--log", arguments.log, "The validations; by default OUTPUT.csv")->type_name("CSV");
  train.add_option("--report", arguments.report, "Write a page with the training curves")->type_name("HTML");
  train.add_option("--gradient", arguments.gradient, "By default local")
      ->check(CLI::IsMember({"local", "through-time", "continuous"}));
  train.add_option("--random-start", arguments.random_start, "Train on random networks as initial conditions")
      ->check(CLI::IsMember({"fan-in", "paper"}));
  train.add_flag("--paper", arguments.paper, "Use the paper's operator, sizes, loss and gradient");
  add_run_options(train, arguments);
  train.footer(
      "Examples:\n"
      "  heap train examples/problems/burgers_capped.json -o burgers.safetensors --minutes 2\n"
      "  heap train examples/problems/burgers_capped.json -o burgers.safetensors --resume\n"
      "  mpirun -n 2 heap train examples/problems/burgers_capped.json -o burgers.safetensors --steps 5000\n\n"
      "Ctrl-C saves a checkpoint and the best model so far.");
  return train;
}

}  // namespace heap::program
