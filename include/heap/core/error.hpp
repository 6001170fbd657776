#pragma once

#include <cmath>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace heap {

/// The base of everything that heap throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument or a file is wrong. The message names it.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The input was well formed but the run failed: it diverged, was infeasible, or the device refused.
class RunError : public Error {
 public:
  using Error::Error;
};

namespace detail {

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

template <class... Parts>
[[noreturn, gnu::noinline, gnu::cold]] void reject(const Parts&... parts) {
  throw InputError(concat(parts...));
}

/// An input check that stays on in release builds. The message is only put together on failure.
template <class... Parts>
void require(bool holds, const Parts&... parts) {
  if (!holds) reject(parts...);
}

inline void require_finite(double value, std::string_view name) {
  require(std::isfinite(value), name, " must be finite, got ", value);
}

inline void require_positive(double value, std::string_view name) {
  require(std::isfinite(value) && value > 0, name, " must be positive and finite, got ", value);
}

inline void require_between(double value, double lowest, double highest, std::string_view name) {
  require(value >= lowest && value <= highest, name, " must be between ", lowest, " and ", highest, ", got ", value);
}

}  // namespace detail
}  // namespace heap
