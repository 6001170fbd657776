#pragma once

#include <heap/core/error.hpp>

#include <CLI/CLI.hpp>

#include "../command.hpp"

/// The headers in this folder are for command_line.cpp alone, so that CLI11 is compiled once.
namespace heap::program {

/// Unlike CLI11's own ranges, this has a message fit to read and keeps −1 from wrapping round.
inline CLI::Validator at_least(int lowest) {
  const auto check = [lowest](const std::string& text) -> std::string {
    double value = 0;
    if (CLI::detail::lexical_cast(text, value) && value >= lowest) return "";
    return text_of("expected a whole number of at least ", lowest, ", got ", text);
  };
  return {check, ""};
}

inline CLI::App& add_command(CLI::App& app, CommonArguments& arguments, const char* name, const char* purpose,
                             const char* file) {
  CLI::App& command = *app.add_subcommand(name, purpose);
  command.add_option("file", arguments.file, file)->required()->type_name("");
  command.add_flag("--json", arguments.json, "Print one JSON object");
  return command;
}

inline void add_run_options(CLI::App& command, RunArguments& arguments) {
  command.add_option("--seed", arguments.seed, "Seed of the random points")->check(at_least(0));
  command.add_option("--device", arguments.device, "Where to compute; auto takes a GPU for large work")
      ->check(CLI::IsMember({"cpu", "cuda", "auto"}));
}

}  // namespace heap::program
