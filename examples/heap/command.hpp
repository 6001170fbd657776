#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// What the commands share. Whatever a command line leaves out comes from the problem file, or else from the library.
namespace heap::program {

enum ExitStatus { answered = 0, run_failed = 1, bad_input = 2, interrupted = 130 };

struct CommonArguments {
  std::string file;
  bool json = false;
};

/// Of the commands that run a solver.
struct RunArguments : CommonArguments {
  std::string device = "auto";
  std::optional<std::uint64_t> seed;
};

using Paths = std::vector<std::optional<std::string>>;

/// What `solve` and `eval` are asked about a solution.
struct QueryArguments {
  std::optional<std::string> points;
  std::vector<double> times;
  bool gradient = false;
  bool hessian = false;
  bool rate = false;
  bool greeks = false;
  bool csv = false;
  std::vector<std::string> exports;
  std::optional<std::string> report;

  Paths outputs() const {
    Paths paths(exports.begin(), exports.end());
    paths.push_back(report);
    return paths;
  }
};

/// Refuses, before any work is done, an output that cannot be written or that is also an input or another output.
void require_outputs(const Paths& outputs, const Paths& inputs);

/// Tells standard error, and with `json` also standard output.
ExitStatus report_failure(bool json, ExitStatus status, const std::string& cause);

}  // namespace heap::program
