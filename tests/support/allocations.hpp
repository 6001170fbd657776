#pragma once

#include <cstddef>

namespace heap::test {

/// How often this program has called operator new, which is where `Cpu::allocate` goes too.
std::size_t allocation_count();

template <class Work>
std::size_t allocations_in(const Work& work) {
  const std::size_t before = allocation_count();
  work();
  return allocation_count() - before;
}

}  // namespace heap::test
