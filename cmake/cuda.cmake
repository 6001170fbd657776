# Compiles the project's own CUDA code: by default only on a machine with a card that its nvcc can build for.
include(CheckLanguage)

# The architectures of this machine's cards, such as 89.
execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                OUTPUT_VARIABLE cards RESULT_VARIABLE status ERROR_QUIET TIMEOUT 30)
string(REGEX MATCHALL "[0-9]+\\.[0-9]" cards "${cards}")
list(TRANSFORM cards REPLACE "\\." "")
list(REMOVE_DUPLICATES cards)
if(NOT status EQUAL 0)
  set(cards "")
endif()

if(HEAP_CUDA OR (cards AND NOT DEFINED HEAP_CUDA))
  check_language(CUDA)
endif()

# A card that is newer than nvcc runs the PTX of its latest architecture, and one that is older runs nothing.
set(architectures "")
if(cards AND CMAKE_CUDA_COMPILER)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known)
  string(REGEX MATCHALL "[0-9]+" known "${known}")
  list(FILTER known EXCLUDE REGEX "^[3-6][0-9]$")  # too little shared memory
  list(SORT known COMPARE NATURAL ORDER DESCENDING)
  foreach(card IN LISTS cards)
    foreach(architecture IN LISTS known)
      if(architecture LESS_EQUAL card)
        list(APPEND architectures ${architecture})
        break()
      endif()
    endforeach()
  endforeach()
endif()

set(by_default OFF)
if(architectures)
  set(by_default ON)
elseif(cards AND NOT DEFINED HEAP_CUDA)
  message(STATUS "There is a card, but no nvcc that builds for it, so heap is built for the CPU alone")
endif()
option(HEAP_CUDA "Build for the GPU too; the default is whether there is a card and an nvcc for it" ${by_default})
if(NOT HEAP_CUDA)
  return()
endif()
if(NOT CMAKE_CUDA_COMPILER)
  unset(CMAKE_CUDA_COMPILER CACHE)  # so that the next run looks again
  message(FATAL_ERROR "HEAP_CUDA is on, but no nvcc works: put it on the PATH, or give -DHEAP_CUDA=OFF")
endif()

if(DEFINED ENV{CUDAARCHS})
  set(architectures "$ENV{CUDAARCHS}")
elseif(NOT architectures)
  set(architectures OFF)
endif()
set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING
    "The cards to compile for; OFF means sm_80, sm_90 and PTX for later ones")
set(CMAKE_CUDA_FLAGS_RELEASE -DNDEBUG CACHE STRING "Each target names its own level of optimisation")
enable_language(CUDA)
find_package(CUDAToolkit 12 REQUIRED GLOBAL)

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
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${flags}>")
  target_link_libraries(${target} PRIVATE heap::cuda $<TARGET_NAME_IF_EXISTS:heap_development>)
endfunction()
