# The emulation itself is never instrumented, because it switches stacks and marks memory for the sanitizer.
add_library(heap_emulation STATIC blocks.cpp libraries.cpp memory.cpp runtime.cpp)
target_compile_features(heap_emulation PUBLIC cxx_std_20)
target_compile_options(heap_emulation PRIVATE ${HEAP_HOST_FLAGS} -O1)
target_include_directories(heap_emulation PUBLIC .. toolkit)

add_executable(test_emulation contract.cpp on_emulation.cpp)
target_link_libraries(test_emulation PRIVATE heap_emulation heap_test_scenarios)
target_compile_options(test_emulation PRIVATE -O0)

foreach(order forward backward)
  add_test(NAME emulation_${order} COMMAND test_emulation [kernels])
  set_tests_properties(emulation_${order} PROPERTIES ENVIRONMENT HEAP_EMULATION_ORDER=${order})
endforeach()
add_test(NAME emulation_shuffled COMMAND test_emulation)
add_test(NAME emulation_without_barriers
         COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:test_emulation> -DINCLUDE=${PROJECT_SOURCE_DIR}/include -P
                 ${CMAKE_CURRENT_SOURCE_DIR}/remove_barriers.cmake)
