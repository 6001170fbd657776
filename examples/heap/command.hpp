#pragma once

#include <heap/core/error.hpp>
#include <heap/io/file_kind.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

/// What the commands share. Whatever a command line leaves out comes from the problem file, or else from the library.
namespace heap::program {

enum ExitStatus { answered = 0, run_failed = 1, bad_input = 2, interrupted = 130 };

template <class... Parts>
std::string text_of(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

/// Anything else is bad input.
template <class... Parts>
void insist(bool holds, const Parts&... message) {
  if (!holds) throw InputError(text_of(message...));
}

/// Runs `read`, and puts a file's name before the message of any input error.
template <class Read>
auto in_file(const std::string& path, const Read& read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError(path + ": " + error.what());
  }
}

/// Of a page about a file. The folders stay out of it, as a page may be shared.
inline std::string title_of(const std::string& path) { return std::filesystem::path(path).filename().string(); }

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

struct Output {
  std::optional<std::string> path;
  FileKind kind = FileKind::other;
};

/// What `solve` and `eval` are asked about a solution.
struct QueryArguments {
  std::optional<std::string> points;
  std::vector<double> times;
  bool field = false;
  std::optional<double> tolerance;
  std::optional<double> seconds;
  bool gradient = false;
  bool hessian = false;
  bool rate = false;
  bool greeks = false;
  bool correlations = false;
  bool csv = false;
  std::vector<std::string> exports;
  std::optional<std::string> report;

  std::vector<Output> outputs() const {
    std::vector<Output> all{{report}};
    for (const std::string& path : exports) all.push_back({path});
    return all;
  }
};

/// Refuses, before any work is done, an output that cannot be written, that would replace a stored file of another
/// kind, or that is also an input or another output.
void require_outputs(const std::vector<Output>& outputs, const Paths& inputs);

/// Tells standard error, and with `json` also standard output.
ExitStatus report_failure(bool json, ExitStatus status, const std::string& cause);

}  // namespace heap::program
