# The project's own programs, tests and benchmarks. None of this reaches a user's build.
option(HEAP_WERROR "Treat warnings as errors" OFF)
option(HEAP_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(HEAP_PYTHON "Build and test the Python package, with a Python_EXECUTABLE that has tests/python/requirements.txt" OFF)

foreach(package nlohmann_json CLI11 Catch2 benchmark)
  find_package(${package} QUIET)
  if(NOT ${package}_FOUND)
    message(WARNING "${package} was not found, so the library can be installed, but not its program or tests built")
    return()
  endif()
endforeach()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

set(HEAP_HOST_FLAGS -Wall -Wextra -Wshadow -fno-math-errno -ffp-contract=fast)
if(HEAP_NATIVE)
  list(APPEND HEAP_HOST_FLAGS -march=native)
endif()
if(HEAP_WERROR)
  list(APPEND HEAP_HOST_FLAGS -Werror)
endif()

add_library(heap_flags INTERFACE)
target_link_libraries(heap_flags INTERFACE heap::heap)
target_compile_options(heap_flags INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${HEAP_HOST_FLAGS}>")
if(HEAP_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-Og -g1")
  # The checks on every use of a pointer are slow to compile, and AddressSanitizer finds the same faults.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize=null,alignment,pointer-overflow,object-size,vptr
                 -fno-sanitize-recover=all)
  target_compile_options(heap_flags INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${sanitizers}>")
  target_link_options(heap_flags INTERFACE ${sanitizers})
endif()

target_link_libraries(heap_compiled PRIVATE $<BUILD_INTERFACE:heap_flags>)
add_library(heap_development INTERFACE)
target_link_libraries(heap_development INTERFACE heap_compiled heap_flags)

if(TARGET heap::cuda)
  add_library(heap_compiled_cuda STATIC src/cuda.cu)
  heap_use_cuda(heap_compiled_cuda -O1)
  set_target_properties(heap_compiled_cuda PROPERTIES POSITION_INDEPENDENT_CODE ON)
endif()

include(cmake/mpi.cmake)

enable_testing()
add_custom_target(heap_tests)  # what the tests run from outside tests/
add_subdirectory(examples)
add_subdirectory(bench)
add_subdirectory(tests)
if(HEAP_PYTHON AND NOT HEAP_SANITIZE)
  add_subdirectory(python)
endif()
