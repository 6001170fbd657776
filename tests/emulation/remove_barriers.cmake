# Removes each barrier of the library in turn, and fails unless a test notices.
# cmake -DPROGRAM=test_emulation -DINCLUDE=include -P remove_barriers.cmake
execute_process(COMMAND grep -rno __syncthreads ${INCLUDE} OUTPUT_VARIABLE found COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[a-z_]+\\.hpp:[0-9]+" barriers "${found}")
set(tests "kernels: factorisations in float,kernels: network tiles in float,kernels: factored products in float")

function(run_without barrier)
  set(ENV{HEAP_EMULATION_SKIP_BARRIER} ${barrier})
  execute_process(COMMAND ${PROGRAM} --abort "${tests}" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  set(status ${status} PARENT_SCOPE)
endfunction()

run_without(nothing)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "the tests fail with every barrier in place")
endif()
foreach(barrier ${barriers})
  run_without(${barrier})
  if(status EQUAL 0)
    message(FATAL_ERROR "no test fails without the barrier at ${barrier}")
  endif()
  message(STATUS "a test fails without the barrier at ${barrier}")
endforeach()
