find_package(Catch2 REQUIRED)

add_library(heap_test_main STATIC support/main.cpp support/allocations.cpp)
target_link_libraries(heap_test_main PUBLIC Catch2::Catch2)
target_compile_features(heap_test_main PUBLIC cxx_std_20)
target_compile_options(heap_test_main PRIVATE -O0)
target_include_directories(heap_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

# One program for each folder of the library, compiled as one unit so that its files share their instantiations.
foreach(suite core backend tensor ad expr qp ansatz pde evolve learn reference io)
  file(GLOB sources CONFIGURE_DEPENDS ${suite}/*.cpp)
  if(sources)
    add_executable(test_${suite} ${sources})
    target_link_libraries(test_${suite} PRIVATE heap_flags heap_test_main)
    if(NOT suite MATCHES "^(core|backend|tensor|ad|qp)$")  # these need not wait for the solvers to compile
      target_link_libraries(test_${suite} PRIVATE heap_development)
    endif()
    target_compile_options(test_${suite} PRIVATE -Og)
    set_target_properties(test_${suite} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    add_test(NAME ${suite} COMMAND test_${suite} $<$<STREQUAL:${suite},evolve>:~[long]> COMMAND_EXPAND_LISTS)
  endif()
endforeach()

# Pricing needs the solver, so it shares that suite's instantiations.
target_sources(test_evolve PRIVATE design/formula.cpp design/positivity.cpp finance/price.cpp solution/passes.cpp
                                   solution/answers.cpp solution/events.cpp
                                   solution/known_values.cpp solution/ripple.cpp
                                   solution/solution.cpp solution/solve.cpp)
target_sources(test_pde PRIVATE design/roughness.cpp design/structure.cpp)
target_sources(test_io PRIVATE program/workload.cpp)

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_executable(formula_values expr/against_python/values.cpp)
target_link_libraries(formula_values PRIVATE heap_development)
target_include_directories(formula_values PRIVATE .)
target_compile_options(formula_values PRIVATE -O0)
add_test(NAME formulas_against_python
         COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/expr/against_python/compare.py $<TARGET_FILE:formula_values>)

add_test(NAME compile_errors COMMAND ${CMAKE_COMMAND} -DCOMPILER=${CMAKE_CXX_COMPILER} -P
                                     ${CMAKE_CURRENT_SOURCE_DIR}/compile_errors/check.cmake)

# These run whole programs or solves, which takes too long under the sanitizers.
if(NOT HEAP_SANITIZE)
  add_dependencies(heap_tests test_evolve)
  add_test(NAME evolve_long COMMAND test_evolve [long])

  add_executable(test_program program/program.cpp)
  target_link_libraries(test_program PRIVATE heap_flags heap_test_main)
  target_compile_options(test_program PRIVATE -O0)
  target_compile_definitions(test_program PRIVATE HEAP_PROGRAM="$<TARGET_FILE:heap_program>")
  add_dependencies(heap_tests test_program heap_program)
  add_test(NAME program COMMAND test_program)

  add_executable(test_contracts finance/contracts.cpp)
  target_link_libraries(test_contracts PRIVATE heap_development heap_test_main)
  target_compile_options(test_contracts PRIVATE -Og)
  add_dependencies(heap_tests test_contracts)
  add_test(NAME contracts COMMAND test_contracts)

  add_executable(test_guide guide/guide.cpp)
  target_link_libraries(test_guide PRIVATE heap_development heap_test_main)
  target_compile_options(test_guide PRIVATE -O0)
  add_dependencies(heap_tests test_guide)
  add_test(NAME guide COMMAND test_guide)

  if(MPI_CXX_FOUND)
    set(launcher ${MPIEXEC_EXECUTABLE})
  endif()
  add_test(NAME training
           COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/program/training.py $<TARGET_FILE:heap_program> ${launcher})
  set_tests_properties(training PROPERTIES ENVIRONMENT OMPI_MCA_rmaps_base_oversubscribe=1 TIMEOUT 300)
  add_dependencies(heap_tests heap_bench_paper)
  add_test(NAME experiments
           COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/reference/experiments.py $<TARGET_FILE:heap_bench_paper>)
  set_tests_properties(evolve_long program contracts guide training experiments PROPERTIES LABELS optimised)
endif()

add_subdirectory(device)
# The emulation relies on AddressSanitizer to catch a kernel that strays.
if(HEAP_SANITIZE)
  add_subdirectory(emulation)
endif()
