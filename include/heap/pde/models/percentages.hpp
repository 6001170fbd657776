#pragma once

#include <heap/core/error.hpp>

#include <cmath>
#include <string_view>

/// A market's numbers are fractions. One that no market has is a percentage, and would price another contract.
namespace heap::detail {

HEAP_SHARED inline void require_fraction(double value, double limit, std::string_view name) {
  require(!(std::abs(value) >= limit), name, " is ", value, ", which means ", 100 * value,
          "% and is likely a percentage: write ", value / 100, " for ", value,
          "%. If it is meant, measure time in a shorter unit, which brings it below ", limit);
}

inline void require_plausible_rate(double rate, std::string_view name) { require_fraction(rate, 1, name); }
inline void require_plausible_volatility(double volatility, std::string_view name) {
  require_fraction(volatility, 5, name);
}

}  // namespace heap::detail
