#pragma once

#include <cstdint>
#include <optional>
#include <string>

/// What the commands share. Whatever a command line leaves out comes from the problem file, or else from the library.
namespace heap::program {

enum ExitStatus { answered = 0, run_failed = 1, bad_input = 2 };

struct CommonArguments {
  std::string file;
  bool json = false;
};

/// Of the commands that run a solver.
struct RunArguments : CommonArguments {
  std::string device = "auto";
  std::optional<std::uint64_t> seed;
};

/// Tells standard error, and with `json` also standard output.
ExitStatus report_failure(bool json, ExitStatus status, const std::string& cause);

}  // namespace heap::program
