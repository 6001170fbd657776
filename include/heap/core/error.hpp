#pragma once

#include <heap/core/config.hpp>

#include <cmath>
#include <initializer_list>
#include <locale>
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

/// The flag of a `StopWhen` was set.
class Interrupted : public Error {
 public:
  using Error::Error;
};

namespace detail {

/// Refers to anything that a stream can print, so that all messages share one copy of the stream's code.
struct Printable {
  const void* value;
  void (*print)(std::ostream&, const void*);

  template <class T>
  explicit Printable(const T& part)
      : value(&part), print([](std::ostream& out, const void* erased) { out << *static_cast<const T*>(erased); }) {}
  explicit Printable(const char* text)
      : value(text), print([](std::ostream& out, const void* erased) { out << static_cast<const char*>(erased); }) {}
};

HEAP_SHARED inline std::string printed(std::initializer_list<Printable> parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());  // the text also goes into files, which must read the same everywhere
  for (const Printable& part : parts) part.print(text, part.value);
  return text.str();
}

template <class... Parts>
std::string concat(const Parts&... parts) {
  return printed({Printable(parts)...});
}

[[noreturn, gnu::noinline, gnu::cold]] inline void throw_input_error(std::initializer_list<Printable> parts) {
  throw InputError(printed(parts));
}

template <class... Parts>
[[noreturn, gnu::noinline, gnu::cold]] void reject(const Parts&... parts) {
  throw_input_error({Printable(parts)...});
}

/// An input check that stays on in release builds. The message is only put together on failure.
template <class... Parts>
void require(bool holds, const Parts&... parts) {
  if (!holds) reject(parts...);
}

HEAP_SHARED inline void require_finite(double value, std::string_view name) {
  require(std::isfinite(value), name, " must be finite, got ", value);
}

HEAP_SHARED inline void require_positive(double value, std::string_view name) {
  require(std::isfinite(value) && value > 0, name, " must be positive and finite, got ", value);
}

HEAP_SHARED inline void require_between(double value, double lowest, double highest, std::string_view name) {
  require(value >= lowest && value <= highest, name, " must be between ", lowest, " and ", highest, ", got ", value);
}

}  // namespace detail
}  // namespace heap
