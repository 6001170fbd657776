#pragma once

#include <heap/pde/function_data.hpp>

#include <string>

namespace heap::detail {

/// Stands for a user's callback in a problem that was read from a file.
struct AbsentCallback {
  std::string role;

  [[noreturn]] double operator()(Point /*x*/, double /*t*/ = 0) const {
    reject(role, " was a C++ callback, which a file cannot hold; state it again, or write it as a formula");
  }
};

inline FunctionData absent_callback(const std::string& role, bool moves) {
  FunctionData function;
  if (moves) {
    function.of_x_and_t = AbsentCallback{role};
  } else {
    function.of_x = AbsentCallback{role};
  }
  return function;
}

inline bool is_absent(const FunctionData& function) {
  return function.of_x.target<AbsentCallback>() != nullptr || function.of_x_and_t.target<AbsentCallback>() != nullptr;
}

}  // namespace heap::detail
