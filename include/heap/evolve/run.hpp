#pragma once

#include <heap/ansatz/ansatz.hpp>
#include <heap/design/options.hpp>
#include <heap/evolve/stepping/trajectory.hpp>
#include <heap/pde/setting.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace heap::detail {

/// What a solver leaves behind, on the host.
struct Run {
  std::shared_ptr<const Setting> setting;
  Ansatz ansatz;
  Trajectory trajectory;
  double fit_error = 0;
  double relaxation = 0.02;  // as in AssemblySettings
  std::uint64_t seed = 0;
  std::vector<std::string> warnings{};
  bool in_logarithms = false;              // u is positive, and its relative error is what was kept small
  std::optional<double> error_estimate{};  // if the solver needed it
  bool is_soft = false;                    // its constraints had slack
  // What it was asked for and what it took, which answers at points go by.
  Accuracy accuracy = Accuracy::standard;
  double tolerance = 0;
  double allowed_seconds = 0;
  double seconds = 0;  // files do not keep it
  double work = 0;     // of the passes whose error was estimated, as in `Plan::work`
  bool is_from_model = false;
};

}  // namespace heap::detail
