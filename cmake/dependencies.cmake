# What heap::heap passes on to its users, all of it optional. An installed package runs this again where it is used, so
# it remembers nothing of the machine that made it.
if(NOT DEFINED HEAP_OPENMP)
  option(HEAP_OPENMP "Use OpenMP threads when they are found" ON)
endif()
if(NOT DEFINED HEAP_BLAS)
  option(HEAP_BLAS "Use CBLAS for large products when it is found" ON)
endif()

function(heap_find_dependencies target)
  # CMake 3.25 does not know that nvcc has C++20, so the flag is spelled out.
  set(nvcc_flags -std=c++20 --expt-relaxed-constexpr)
  set(libraries "")

  find_package(nlohmann_json 3.9 QUIET)  # for <heap/io/...>
  if(nlohmann_json_FOUND)
    list(APPEND libraries nlohmann_json::nlohmann_json)
  endif()

  if(HEAP_OPENMP)
    find_package(OpenMP COMPONENTS CXX)
    if(OpenMP_CXX_FOUND)
      list(APPEND libraries OpenMP::OpenMP_CXX)
      list(APPEND nvcc_flags -Xcompiler=${OpenMP_CXX_FLAGS})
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
      list(APPEND libraries ${BLAS_LIBRARIES})
      target_include_directories(${target} SYSTEM INTERFACE "$<BUILD_INTERFACE:${HEAP_CBLAS_INCLUDE_DIR}>")
      target_compile_definitions(${target} INTERFACE $<BUILD_INTERFACE:HEAP_USE_BLAS>)
    endif()
  endif()

  # BUILD_INTERFACE keeps these out of the exported target; on an imported one it changes nothing.
  foreach(library IN LISTS libraries)
    target_link_libraries(${target} INTERFACE $<BUILD_INTERFACE:${library}>)
  endforeach()
  foreach(flag IN LISTS nvcc_flags)
    target_compile_options(${target} INTERFACE $<BUILD_INTERFACE:$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:${flag}>>)
  endforeach()

  # heap::cuda adds the libraries behind <heap/cuda.hpp>, in a project that has enabled the CUDA language.
  if(CMAKE_CUDA_COMPILER_LOADED)
    find_package(CUDAToolkit 12 GLOBAL)
    if(TARGET CUDA::cublas AND TARGET CUDA::cusolver)
      add_library(heap::cuda INTERFACE IMPORTED GLOBAL)
      target_link_libraries(heap::cuda INTERFACE heap::heap CUDA::cublas CUDA::cusolver)
    endif()
  endif()
endfunction()
