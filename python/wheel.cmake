# The modules of a wheel. Each holds the whole library and the program, and needs no OpenMP.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  set(default_sets portable avx2 avx512)
else()
  set(default_sets portable)
endif()
set(HEAP_INSTRUCTION_SETS "${default_sets}" CACHE STRING "Some of portable, avx2 and avx512")
set(flags_portable "")
set(flags_avx2 -march=x86-64-v3)
set(flags_avx512 -march=x86-64-v4)

include(FetchContent)
FetchContent_Declare(nlohmann_json URL https://github.com/nlohmann/json/releases/download/v3.11.2/json.tar.xz
                     FIND_PACKAGE_ARGS 3.9)
FetchContent_Declare(CLI11 GIT_REPOSITORY https://github.com/CLIUtils/CLI11.git GIT_TAG v2.3.2 GIT_SHALLOW ON
                     FIND_PACKAGE_ARGS 2)
FetchContent_MakeAvailable(nlohmann_json CLI11)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_FLAGS_RELEASE -DNDEBUG)
set(program ${PROJECT_SOURCE_DIR}/examples/heap)

add_library(heap_wheel INTERFACE)
target_link_libraries(heap_wheel INTERFACE heap::heap nlohmann_json::nlohmann_json)
target_compile_definitions(heap_wheel INTERFACE HEAP_COMPILED)
target_link_options(heap_wheel INTERFACE $<HOST_LINK:-pthread>)
set(common_flags -pthread -fno-math-errno -ffp-contract=fast)

# It does no arithmetic, so one copy serves all.
add_library(heap_command_line STATIC ${program}/command_line.cpp ${program}/processes.cpp)
target_link_libraries(heap_command_line PRIVATE heap_wheel CLI11::CLI11)
target_compile_options(heap_command_line PRIVATE ${common_flags} -O0)

file(GLOB solvers ${PROJECT_SOURCE_DIR}/src/*.cpp)
foreach(set IN LISTS HEAP_INSTRUCTION_SETS)
  if(NOT DEFINED flags_${set})
    message(FATAL_ERROR "HEAP_INSTRUCTION_SETS has ${set}, but takes only portable, avx2 and avx512")
  endif()
  set(HEAP_HOST_FLAGS ${common_flags} ${flags_${set}})

  add_library(solvers_${set} OBJECT ${solvers} ${program}/engine_qp.cpp)
  target_compile_options(solvers_${set} PRIVATE ${HEAP_HOST_FLAGS} -O2)
  add_library(commands_${set} OBJECT ${program}/command.cpp ${program}/question.cpp ${program}/solve.cpp
                                     ${program}/eval.cpp ${program}/train.cpp ${program}/qp.cpp bindings/module.cpp)
  target_compile_options(commands_${set} PRIVATE ${HEAP_HOST_FLAGS} -O1)
  target_compile_definitions(commands_${set} PRIVATE HEAP_MODULE=_${set})
  target_link_libraries(commands_${set} PRIVATE nanobind-static)
  foreach(target solvers_${set} commands_${set})
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    target_link_libraries(${target} PRIVATE heap_wheel)
  endforeach()

  # The linker keeps the first copy of an inline function, so the most optimised comes first.
  heap_add_extension(_${set} $<TARGET_OBJECTS:solvers_${set}> $<TARGET_OBJECTS:commands_${set}>)
  target_link_libraries(_${set} PRIVATE heap_wheel heap_command_line)
  if(TARGET heap::cuda)
    add_library(cuda_${set} STATIC ${PROJECT_SOURCE_DIR}/src/cuda.cu ${program}/engine_cuda.cu)
    heap_use_cuda(cuda_${set} -O1)
    target_link_libraries(cuda_${set} PRIVATE heap_wheel)
    target_compile_definitions(commands_${set} PRIVATE HEAP_PROGRAM_CUDA)
    target_link_libraries(_${set} PRIVATE cuda_${set})
    set_target_properties(_${set} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
endforeach()
