find_package(benchmark REQUIRED)

add_executable(heap_bench heap_bench.cpp)
target_link_libraries(heap_bench PRIVATE heap_development benchmark::benchmark)
