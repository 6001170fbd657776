#pragma once

#include <heap/core/config.hpp>

#include <algorithm>
#include <vector>

namespace heap::detail {

/// θ(t) on the host, from the ends of the steps.
struct Trajectory {
  std::vector<double> times;                // from 0 to the horizon
  std::vector<std::vector<double>> states;  // θ at each time
  std::vector<std::vector<double>> slopes;  // dθ/dt at the start of each step

  Index steps() const { return std::ssize(times) - 1; }

  /// Within a step, the parabola through both ends with the starting slope.
  std::vector<double> at(double t) const {
    if (t >= times.back()) return states.back();
    const auto step = std::upper_bound(times.begin(), times.end(), t) - times.begin() - 1;
    const double length = times[step + 1] - times[step];
    const double share = (t - times[step]) / length;
    std::vector<double> theta = states[step];
    for (std::size_t i = 0; i < theta.size(); ++i) {
      const double straight = length * slopes[step][i];
      theta[i] += share * (straight + share * (states[step + 1][i] - states[step][i] - straight));
    }
    return theta;
  }
};

}  // namespace heap::detail
