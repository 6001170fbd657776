#pragma once

#include <heap/core/config.hpp>

#include <algorithm>
#include <cmath>

namespace heap::reference {

/// A value of u, and its standard error or the estimated error of its grid.
struct Estimate {
  double value = 0;
  double error = 0;
};

}  // namespace heap::reference

namespace heap::detail {

/// Welford's running mean and variance.
class SampleMean {
 public:
  void add(double sample) {
    const double surprise = sample - mean_;
    mean_ += surprise / ++count_;
    squares_ += surprise * (sample - mean_);
  }

  double mean() const { return mean_; }
  double deviation() const { return std::sqrt(squares_ / std::max(count_ - 1, 1.0)); }
  reference::Estimate estimate() const { return {mean_, deviation() / std::sqrt(count_)}; }

 private:
  double count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

}  // namespace heap::detail
