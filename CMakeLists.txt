cmake_minimum_required(VERSION 3.25)
project(heap VERSION 0.1.0 DESCRIPTION "Constrained PDEs in high dimensions" LANGUAGES CXX)

option(HEAP_OPENMP "Use OpenMP threads when they are found" ON)
option(HEAP_BLAS "Use CBLAS for large products when it is found" ON)

add_library(heap INTERFACE)
add_library(heap::heap ALIAS heap)
target_include_directories(heap INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(heap INTERFACE cxx_std_20)

include(cmake/dependencies.cmake)
include(cmake/cuda.cmake)
include(cmake/install.cmake)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/development.cmake)
endif()
