#pragma once

#include <heap/core/config.hpp>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace heap::detail {

/// θ(t) on the host, from the ends of the steps.
struct Trajectory {
  std::vector<double> times;                // from 0 to the horizon
  std::vector<std::vector<double>> states;  // θ at each time
  std::vector<std::vector<double>> slopes;  // dθ/dt at each time; the last may be missing
  std::vector<std::uint64_t> keys{};        // of each step's points; files do not keep them

  Index steps() const { return std::ssize(times) - 1; }

  /// The step that holds a time before the horizon.
  Index step_at(double t) const { return std::upper_bound(times.begin(), times.end(), t) - times.begin() - 1; }

  /// Within a step, Hermite's cubic; without the slope at its end, the parabola.
  std::vector<double> at(double t) const { return t >= times.back() ? states.back() : interpolate(t, false); }

  /// The derivative of `at`.
  std::vector<double> slope_at(double t) const { return steps() > 0 ? interpolate(t, true) : slopes[0]; }

 private:
  std::vector<double> interpolate(double t, bool derivative) const {
    const Index step = std::min(step_at(t), steps() - 1);
    const double length = times[step + 1] - times[step];
    const double share = (t - times[step]) / length;
    std::vector<double> theta = states[step];
    for (std::size_t i = 0; i < theta.size(); ++i) {
      const double straight = length * slopes[step][i];
      const double quadratic = states[step + 1][i] - states[step][i] - straight;
      const double cubic = step + 1 < std::ssize(slopes) ? length * slopes[step + 1][i] - straight - 2 * quadratic : 0;
      theta[i] = derivative ? (straight + share * (2 * quadratic + (3 * share - 2) * cubic)) / length
                            : theta[i] + share * (straight + share * (quadratic + (share - 1) * cubic));
    }
    return theta;
  }
};

}  // namespace heap::detail
