# What heap::heap passes on to its users, all of it optional. An installed package runs this again where it is used, so
# it remembers nothing of the machine that made it.
if(NOT DEFINED HEAP_OPENMP)
  option(HEAP_OPENMP "Use OpenMP threads when they are found" ON)
endif()

function(heap_find_dependencies target)
  # CMake 3.25 does not know that nvcc has C++20, so the flag is spelled out.
  set(nvcc_flags -std=c++20 --expt-relaxed-constexpr)
  set(libraries "")

  find_package(nlohmann_json 3.9 QUIET)  # for <heap/io/...>
  if(nlohmann_json_FOUND)
    list(APPEND libraries nlohmann_json::nlohmann_json)
  endif()

  # The threads are heap's own. OpenMP says how many there may be, and whether the caller is already one of many.
  if(HEAP_OPENMP)
    find_package(OpenMP COMPONENTS CXX)
    if(OpenMP_CXX_FOUND)
      list(APPEND libraries OpenMP::OpenMP_CXX)
      list(APPEND nvcc_flags -Xcompiler=${OpenMP_CXX_FLAGS})
    endif()
  endif()

  # BUILD_INTERFACE keeps these out of the exported target; on an imported one it changes nothing.
  foreach(library IN LISTS libraries)
    target_link_libraries(${target} INTERFACE $<BUILD_INTERFACE:${library}>)
  endforeach()
  foreach(flag IN LISTS nvcc_flags)
    target_compile_options(${target} INTERFACE $<BUILD_INTERFACE:$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:${flag}>>)
  endforeach()
  heap_add_cuda_target()
endfunction()

# heap::cuda adds the libraries behind <heap/cuda.hpp>, in a project that has enabled the CUDA language. An imported one
# is seen where heap::heap is: a global one would clash with that of a sibling directory.
function(heap_add_cuda_target)
  if(TARGET heap::cuda OR NOT CMAKE_CUDA_COMPILER_LOADED)
    return()
  endif()
  get_target_property(is_installed heap::heap IMPORTED)
  set(scope "")
  if(NOT is_installed)
    set(scope GLOBAL)
  endif()
  find_package(CUDAToolkit 12 ${scope})
  if(TARGET CUDA::cublas AND TARGET CUDA::cusolver)
    add_library(heap::cuda INTERFACE IMPORTED ${scope})
    target_link_libraries(heap::cuda INTERFACE heap::heap CUDA::cublas CUDA::cusolver)
  endif()
endfunction()
