#include "heap_operator.hpp"

BENCHMARK(heap::bench::heap_operator<heap::Cpu, 8>)->Name("HeapOperator")->Apply(heap::bench::over_dimensions);

BENCHMARK_MAIN();
