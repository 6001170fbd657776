# heap::heap carries the flags that nvcc needs. heap::cuda, which exists where a CUDA compiler is found, adds the
# libraries behind <heap/cuda.hpp>.
option(HEAP_CUDA "Offer the CUDA backend when a CUDA compiler is found" ON)

# CMake 3.25 does not know that nvcc has C++20, so the flag is spelled out.
target_compile_options(heap INTERFACE "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-std=c++20;--expt-relaxed-constexpr>")
if(OpenMP_CXX_FOUND)
  target_compile_options(heap INTERFACE "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=${OpenMP_CXX_FLAGS}>")
endif()

if(HEAP_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(NOT HEAP_CUDA OR NOT CMAKE_CUDA_COMPILER)
  return()
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_CUDA_ARCHITECTURES OFF CACHE STRING "The cards to compile for; OFF means sm_80, sm_90 and PTX for later ones")
  set(CMAKE_CUDA_FLAGS_RELEASE -DNDEBUG CACHE STRING "Each target names its own level of optimisation")
  enable_language(CUDA)
endif()

find_package(CUDAToolkit 12)
if(TARGET CUDA::cublas AND TARGET CUDA::cusolver)
  add_library(heap_cuda INTERFACE)
  add_library(heap::cuda ALIAS heap_cuda)
  set_target_properties(heap_cuda PROPERTIES EXPORT_NAME cuda)
  target_link_libraries(heap_cuda INTERFACE heap::heap CUDA::cublas CUDA::cusolver)
endif()

# For the project's own CUDA code. ptxas reports every kernel that spills registers, which HEAP_WERROR makes an error.
# `level` is for the host's share of the code; device code is always optimised.
function(heap_use_cuda target level)
  list(JOIN HEAP_HOST_FLAGS "," host_flags)
  set(flags ${level} -Xcompiler=${host_flags} -Xptxas=--warn-on-spills -Xfatbin=-compress-all
            $<$<BOOL:${HEAP_WERROR}>:--Werror=all-warnings>)
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    # One pass of the slow front end serves both cards, which CMake's own notation cannot say.
    list(APPEND flags -arch=compute_80 -code=sm_80,sm_90,compute_80)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${flags}>")
  target_link_libraries(${target} PRIVATE heap::cuda heap_development)
endfunction()
