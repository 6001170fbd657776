// heap_bench [CASE...] [Google Benchmark's flags]     times the cases, which case.hpp describes
// heap_bench export CASE FILE                         writes a case's inputs and outputs as safetensors
#include <cstdio>
#include <string_view>

#include "allocations.hpp"
#include "export.hpp"
#include "suite.hpp"

namespace heap::bench {

template <>
void Memory<Cpu>::watch(const std::function<void()>& benchmark) {
  restart_peak();
  benchmark();
}

template <>
std::size_t Memory<Cpu>::peak_bytes() {
  return allocated_peak();
}

}  // namespace heap::bench

int main(int argc, char** argv) {
  using namespace heap::bench;
  try {
    if (argc != 4 || argv[1] != std::string_view("export"))
      return run_suite<heap::Cpu>(argc, argv, families<heap::Cpu>());
    Export(Case(argv[2])).write(argv[3]);
  } catch (const heap::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
