#pragma once

#include <heap/core/error.hpp>

#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace heap {

/// What `Solution::at` is to give, and how hard it tries.
struct AnswerOptions {
  std::optional<double> time{};  // the horizon if unset
  double tolerance = 0;          // on each bar, relative to its value; 0 takes that of the solve
  double seconds = 0;            // after which no more is spent on reaching it; 0 takes the solve's budget
  bool gradient = false;
  bool hessian = false;
  bool hessian_diagonal = false;
  bool rate = false;      // ∂t u
  int most_points = 256;  // that are refined one by one; more get the field's values, with a bar for those
  std::uint64_t seed = 0;

  // For a lognormal diffusion, at points that are refined:
  bool vega = false;         // ∂u/∂σ_i, with the whole curve moved
  bool rho = false;          // by the rate of interest, in the drift and in the discount
  bool correlation = false;  // ∂u/∂ρ_ij, with ρ_ji moved too

  /// Called with the share of the budget that is gone. The work ends early once the tolerance is reached.
  std::function<void(double)> progress{};
};

/// Numbers laid out like those of `Solution::gradients` and its kin, and a bar for each.
struct Estimates {
  std::vector<double> values{};
  std::vector<double> errors{};
};

/// The best answer at each of some points. A bar is in the units of its number, and holds 19 times in 20.
struct Answers {
  std::vector<double> values{};
  std::vector<double> errors{};
  /// With early exercise, or any bound on u from one side: a bracket for each refined point. Otherwise empty.
  std::vector<double> lower{};
  std::vector<double> upper{};
  Estimates gradients{};  // this and the next three are empty unless asked for
  Estimates hessians{};
  Estimates hessian_diagonals{};
  Estimates rates{};
  bool is_refined = false;  // by paths from each point
  std::vector<std::string> warnings{};

  /// With dim, 1 and dim² numbers a point. They are also empty, with a warning, where no paths could find them.
  Estimates vegas{};
  Estimates rhos{};
  Estimates correlations{};
};

/// Throws the `InputError` that `at` would, for a caller who wants it sooner.
inline void validate(const AnswerOptions& options) {
  using namespace detail;
  require(options.tolerance >= 0 && options.tolerance < 1, "tolerance must be at least 0 and below 1, got ",
          options.tolerance);
  require(std::isfinite(options.seconds) && options.seconds >= 0, "seconds must be finite and not negative, got ",
          options.seconds);
  require_between(options.most_points, 0, 1 << 16, "most_points");
}

}  // namespace heap
