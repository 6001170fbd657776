cmake_minimum_required(VERSION 3.25)
project(heap VERSION 0.1.0 DESCRIPTION "Constrained PDEs in high dimensions" LANGUAGES CXX)

option(HEAP_DEVELOPMENT "Build the program, examples, benchmarks and tests" ${PROJECT_IS_TOP_LEVEL})
option(HEAP_INSTALL "Make the rules for installing and packing" ${PROJECT_IS_TOP_LEVEL})

add_library(heap INTERFACE)
add_library(heap::heap ALIAS heap)
target_include_directories(heap INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(heap INTERFACE cxx_std_20)

if(HEAP_DEVELOPMENT)
  include(cmake/cuda.cmake)
endif()
include(cmake/dependencies.cmake)
heap_find_dependencies(heap)
include(cmake/compiled.cmake)

if(HEAP_DEVELOPMENT)
  include(cmake/development.cmake)
endif()
if(HEAP_INSTALL)
  include(cmake/install.cmake)
endif()
