// For libFuzzer; run.sh builds and runs it.
#include "readers.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  heap::test::read_any({reinterpret_cast<const char*>(data), size});
  return 0;
}
