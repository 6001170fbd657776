# Compiles the project's own CUDA code where a CUDA compiler is found.
option(HEAP_CUDA "Build for the GPU too when a CUDA compiler is found" ON)

option(HEAP_CUDA_CHECK_ONLY "Only check the syntax of the device code in the GPU's tests and benchmarks" OFF)

if(HEAP_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(NOT HEAP_CUDA OR NOT CMAKE_CUDA_COMPILER)
  return()
endif()

set(CMAKE_CUDA_ARCHITECTURES OFF CACHE STRING "The cards to compile for; OFF means sm_80, sm_90 and PTX for later ones")
set(CMAKE_CUDA_FLAGS_RELEASE -DNDEBUG CACHE STRING "Each target names its own level of optimisation")
enable_language(CUDA)
find_package(CUDAToolkit 12 GLOBAL)

# ptxas reports every kernel that spills registers, which HEAP_WERROR makes an error.
# `level` is for the host's share of the code; device code is always optimised.
function(heap_use_cuda target level)
  list(JOIN HEAP_HOST_FLAGS "," host_flags)
  set(flags ${level} -Xcompiler=${host_flags} -Xptxas=--warn-on-spills -Xfatbin=-compress-all
            $<$<BOOL:${HEAP_WERROR}>:--Werror=all-warnings>)
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    # One pass of the slow front end serves both cards, which CMake's own notation cannot say.
    list(APPEND flags -arch=compute_80 -code=sm_80,sm_90,compute_80)
  endif()
  if(HEAP_CUDA_CHECK_ONLY AND NOT target STREQUAL heap_engine_cuda)
    set(flags -O0 -Xcompiler=${host_flags} $<$<BOOL:${HEAP_WERROR}>:--Werror=all-warnings> -arch=sm_80 --fdevice-syntax-only)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${flags}>")
  target_link_libraries(${target} PRIVATE heap::cuda heap_development)
endfunction()
