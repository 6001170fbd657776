# What heap::heap passes on to its users. All but nlohmann_json is optional.
find_package(nlohmann_json 3.9 REQUIRED)
target_link_libraries(heap INTERFACE nlohmann_json::nlohmann_json)

if(HEAP_OPENMP)
  find_package(OpenMP COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(heap INTERFACE OpenMP::OpenMP_CXX)
  endif()
endif()

if(HEAP_BLAS)
  # The reference BLAS is slower than the library's own kernels, so only a tuned one is taken by default.
  if(NOT DEFINED BLA_VENDOR)
    set(BLA_VENDOR OpenBLAS)
  endif()
  # Of Debian's builds, the one that shares its threads with heap's.
  list(APPEND CMAKE_LIBRARY_PATH /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/openblas-openmp)
  find_package(BLAS)
  find_path(HEAP_CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas)
  if(BLAS_FOUND AND HEAP_CBLAS_INCLUDE_DIR)
    target_link_libraries(heap INTERFACE ${BLAS_LIBRARIES})
    target_include_directories(heap SYSTEM INTERFACE ${HEAP_CBLAS_INCLUDE_DIR})
    target_compile_definitions(heap INTERFACE HEAP_USE_BLAS)
  endif()
endif()
