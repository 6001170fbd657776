#pragma once

#include <heap/ansatz/own/own_ansatz.hpp>
#include <heap/core/error.hpp>

#include <cstdint>
#include <functional>
#include <vector>

namespace heap {

/// What supplies the velocity of the parameters when there is no trained model.
enum class Method { gram, apdhg };

/// Trades time for error: it sets the points, the effort of the fit and the tolerance of the time steps together.
enum class Accuracy { draft, standard, high };

struct AnsatzOptions {
  std::vector<int> widths{40, 40};  // of the hidden layers
  /// Probe the problem for directions that it ignores and for symmetry under permutations, and build them into the
  /// features. Off, the network sees every coordinate.
  bool use_symmetry = true;
  OwnAnsatz own{};  // takes the place of the library's choice, and of the options above
};

struct SolveOptions {
  Accuracy accuracy = Accuracy::standard;
  Method method = Method::gram;
  int iterations = 0;  // a fixed count for A-PDHG; 0 runs it to a tolerance
  int points = 0;      // per step; 0 leaves it to `accuracy`
  int time_steps = 0;  // equal RK4 steps; 0 adapts the step to the error in u
  /// Above 0, constraints are soft: a violation of ∂t u's bound costs its square over `slack`, the PDE's residual its
  /// square. Constraints that contradict each other are then compromised rather than refused.
  double slack = 0;
  double box = 0;  // a bound on each entry of dθ/dt; 0 for none
  AnsatzOptions ansatz{};
  std::uint64_t seed = 0;
  std::function<void(double)> progress{};  // called in each time step, with the share of the horizon reached
};

/// Throws the `InputError` that `solve` would, for a caller who wants it sooner.
inline void validate(const SolveOptions& options) {
  using namespace detail;
  require_between(static_cast<int>(options.accuracy), 0, 2, "accuracy");
  require_between(static_cast<int>(options.method), 0, 1, "method");
  require_between(options.iterations, 0, 1e6, "iterations");
  require(options.iterations == 0 || options.method == Method::apdhg, "iterations applies to the method apdhg only");
  require_between(options.points, 0, 16384, "points");
  require_between(options.time_steps, 0, 1e5, "time_steps");
  require(std::isfinite(options.slack) && options.slack >= 0, "slack must be finite and not negative, got ",
          options.slack);
  require(options.slack == 0 || options.method == Method::gram, "slack applies to the method gram only");
  require(std::isfinite(options.box) && options.box >= 0, "box must be positive, or 0 for none, got ", options.box);
}

}  // namespace heap
