#pragma once

#include <heap/core/access.hpp>
#include <heap/core/random.hpp>

#include <cstdint>
#include <functional>
#include <limits>
#include <span>

namespace heap {

/// Random numbers that follow from the run's seed. It also serves the distributions of <random> as their generator.
class Draws {
 public:
  using result_type = std::uint64_t;

  double uniform(double lower = 0, double upper = 1) { return random_.uniform(lower, upper); }
  double normal(double mean = 0, double deviation = 1) { return mean + deviation * random_.normal(); }

  result_type operator()() { return random_.next_key(); }
  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }

 private:
  friend detail::Access;
  explicit Draws(std::uint64_t key) : random_{key} {}
  detail::Random random_;
};

/// Writes to `x` one random point at which to hold the equation at time `t`. It is called on the host, from one thread
/// at a time, and must take all its randomness from `random`: the same point may be asked for twice.
using PointSampler = std::function<void(double t, Draws& random, std::span<double> x)>;

}  // namespace heap
