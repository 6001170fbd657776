#pragma once

#include <heap/ansatz/own/own_ansatz.hpp>
#include <heap/core/error.hpp>

#include <cstdint>
#include <functional>
#include <vector>

namespace heap {

/// What supplies the velocity of the parameters when there is no trained model.
enum class Method { gram, apdhg };

/// Trades time for error. It stands for a tolerance of 1e-2, 1e-3 or 1e-4, and for the work that may be spent on that.
enum class Accuracy { draft, standard, high };

struct AnsatzOptions {
  std::vector<int> widths{};  // of the network's hidden layers; none leaves them to the solver
  /// Probe the problem for directions that it ignores and for symmetry under permutations, and build them into the
  /// features. Off, the network sees every coordinate.
  bool use_symmetry = true;
  /// Build the ansatz from the formula of the initial condition. Off, a network is fitted to it, as in the paper.
  bool use_formula = true;
  OwnAnsatz own{};  // takes the place of the library's choice, and of the options above
};

struct SolveOptions {
  Accuracy accuracy = Accuracy::standard;
  double tolerance = 0;  // on the estimated relative error; 0 leaves it to `accuracy`
  double seconds = 0;    // after which no more is spent on reaching it; 0 leaves the budget to `accuracy`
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
  std::function<void(double)>
      progress{};  // called in each time step, with the share of the horizon that its pass has reached
  /// Leaves an option's field until something needs it. European prices and Greeks seldom do, and a draft of it may be
  /// enough for an American price.
  bool on_demand = false;
};

/// Throws the `InputError` that `solve` would, for a caller who wants it sooner.
inline void validate(const SolveOptions& options) {
  using namespace detail;
  require_between(static_cast<int>(options.accuracy), 0, 2, "accuracy");
  require(options.tolerance >= 0 && options.tolerance < 1, "tolerance must be at least 0 and below 1, got ",
          options.tolerance);
  require(std::isfinite(options.seconds) && options.seconds >= 0, "seconds must be finite and not negative, got ",
          options.seconds);
  if (!options.ansatz.widths.empty()) validate_widths(options.ansatz.widths);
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
