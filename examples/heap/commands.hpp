#pragma once

#include <heap/core/config.hpp>

#include <cstdint>
#include <optional>
#include <string>

namespace heap::program {

/// The command line. What it leaves out comes from the problem file, or else from the library's defaults.
struct Arguments {
  std::string file;
  bool json = false;
  std::string device = "auto";
  std::optional<std::uint64_t> seed;

  std::optional<std::string> points;
  std::optional<std::string> model;
  std::optional<std::string> method;
  std::optional<int> iterations;
  std::optional<std::string> accuracy;

  std::string output;
  std::optional<double> minutes;
  std::optional<int> steps;
  bool paper = false;

  std::optional<double> tolerance;
  std::optional<Index> max_iterations;
};

enum ExitStatus { answered = 0, run_failed = 1, bad_input = 2 };

ExitStatus solve_command(const Arguments& arguments);
ExitStatus train_command(const Arguments& arguments);
ExitStatus qp_command(const Arguments& arguments);

/// Tells standard error, and with `--json` also standard output.
ExitStatus report_failure(const Arguments& arguments, ExitStatus status, const std::string& cause);

}  // namespace heap::program
