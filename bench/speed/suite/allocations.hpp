#pragma once

#include <cstddef>

/// The bytes that the program holds through `operator new`.
namespace heap::bench {

void restart_peak();
/// The most held since `restart_peak`, beyond what was held then.
std::size_t allocated_peak();

}  // namespace heap::bench
