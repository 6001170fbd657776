#pragma once

#include <heap/core/config.hpp>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace heap::detail {

/// θ(t) on the host, from the ends of the steps. The time of an event stands twice: before it, and then after it.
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

  /// At the time of an event, as it has yet to act.
  const std::vector<double>& before(double t) const {
    return states[std::lower_bound(times.begin(), times.end(), t) - times.begin()];
  }

  /// The derivative of `at`.
  std::vector<double> slope_at(double t) const {
    const bool ends_a_step = steps() > 0 && times.end()[-2] < times.back();
    return t < times.back() || ends_a_step ? interpolate(t, true) : slopes.back();
  }

  /// Goes on with the period after an event. Its own last slope must be there.
  void append(const Trajectory& next) {
    if (!times.empty()) keys.push_back(0);
    times.insert(times.end(), next.times.begin(), next.times.end());
    states.insert(states.end(), next.states.begin(), next.states.end());
    slopes.insert(slopes.end(), next.slopes.begin(), next.slopes.end());
    keys.insert(keys.end(), next.keys.begin(), next.keys.end());
  }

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
