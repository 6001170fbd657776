find_package(benchmark REQUIRED)

add_executable(heap_bench speed/suite/main.cpp speed/suite/allocations.cpp)
target_link_libraries(heap_bench PRIVATE heap_development benchmark::benchmark)

add_executable(heap_bench_batch batch.cpp)
target_link_libraries(heap_bench_batch PRIVATE heap_development)

add_executable(heap_bench_gradients gradients.cpp)
target_link_libraries(heap_bench_gradients PRIVATE heap_development)

add_executable(heap_bench_paper paper/worker.cpp)
target_link_libraries(heap_bench_paper PRIVATE heap_development)

if(TARGET heap::cuda)
  add_executable(heap_bench_gpu gpu/heap_bench_gpu.cu)
  heap_use_cuda(heap_bench_gpu -O1)
  target_link_libraries(heap_bench_gpu PRIVATE heap_compiled_cuda benchmark::benchmark)
endif()
