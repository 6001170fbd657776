# The CPU's side of the comparison, shared with the emulation. Its problems are tiny, so it compiles unoptimised.
add_library(heap_test_scenarios OBJECT compare.cpp on_cpu.cpp)
target_link_libraries(heap_test_scenarios PUBLIC heap_development heap_test_main)
target_compile_options(heap_test_scenarios PRIVATE -O0)

if(TARGET heap::cuda)
  add_executable(test_device on_card.cu)
  heap_use_cuda(test_device -O0)
  target_link_libraries(test_device PRIVATE heap_test_scenarios heap_compiled_cuda)
  add_test(NAME device COMMAND test_device)
  set_tests_properties(device PROPERTIES SKIP_RETURN_CODE 77)
endif()
