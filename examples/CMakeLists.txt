set(CMAKE_POSITION_INDEPENDENT_CODE ON)  # the Python module links the program's parts too

# The commands compile as one unit, as they share the JSON library.
add_library(heap_commands STATIC heap/command.cpp heap/question.cpp heap/solve.cpp heap/eval.cpp heap/train.cpp
                                 heap/qp.cpp)
set_target_properties(heap_commands PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(heap_commands PRIVATE heap_development)
if(NOT HEAP_SANITIZE)
  target_compile_options(heap_commands PRIVATE -O1)
endif()

add_library(heap_engine_qp OBJECT heap/engine_qp.cpp)
target_link_libraries(heap_engine_qp PRIVATE heap_development)

# Nothing in the command line is worth the optimiser's time.
find_package(CLI11 2 REQUIRED)
add_library(heap_command_line STATIC heap/command_line.cpp)
target_link_libraries(heap_command_line PRIVATE heap_development heap_commands CLI11::CLI11)
target_compile_options(heap_command_line PRIVATE -O0)

# The linker keeps the first copy of an inline function, so the most optimised objects come first.
add_executable(heap_program heap/main.cpp $<TARGET_OBJECTS:heap_compiled> $<TARGET_OBJECTS:heap_engine_qp>)
set_target_properties(heap_program PROPERTIES OUTPUT_NAME heap)
target_link_libraries(heap_program PRIVATE heap_development heap_commands heap_command_line)

if(TARGET heap::cuda)
  add_library(heap_engine_cuda STATIC heap/engine_cuda.cu)
  heap_use_cuda(heap_engine_cuda -O1)
  target_link_libraries(heap_engine_cuda PRIVATE heap_compiled_cuda)
  target_link_libraries(heap_commands PRIVATE heap_engine_cuda)
  target_compile_definitions(heap_commands PRIVATE HEAP_PROGRAM_CUDA)
endif()

# A library of its own, so that only this file sees MPI's and CUDA's headers.
add_library(heap_processes STATIC heap/processes.cpp)
target_link_libraries(heap_processes PRIVATE heap_flags)
heap_use_mpi(heap_processes)
target_link_libraries(heap_commands PRIVATE heap_processes)

foreach(equation heat burgers reaction_diffusion black_scholes)
  add_executable(example_${equation} ${equation}.cpp)
  target_link_libraries(example_${equation} PRIVATE heap_development)
endforeach()

# These check their own answers, which takes too long under the sanitizers.
foreach(example heat_box fokker_planck hamilton_jacobi_bellman allen_cahn geometric_basket exposure_profile)
  add_executable(example_${example} ${example}.cpp)
  target_link_libraries(example_${example} PRIVATE heap_development)
  if(NOT HEAP_SANITIZE)
    add_test(NAME ${example} COMMAND example_${example})
    set_tests_properties(${example} PROPERTIES LABELS optimised)
    add_dependencies(heap_tests example_${example})
  endif()
endforeach()

add_executable(heap_demo demo.cpp)
target_link_libraries(heap_demo PRIVATE heap_development)
