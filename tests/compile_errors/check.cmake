# Compiles equations.cpp once, and looks for each message in whatever order the compiler gives them.
execute_process(COMMAND ${COMPILER} -std=c++20 -fsyntax-only -DHEAP_COMPILED -DHEAP_EXPECT_ERRORS -I${CMAKE_CURRENT_LIST_DIR}/../../include
                        ${CMAKE_CURRENT_LIST_DIR}/equations.cpp ERROR_VARIABLE errors)
foreach(wanted "member `int dim`" "needs `auto rhs" "needs `Diffusion diffusion" "write `double drift"
               "write `double period" "must be const and return a number" "must be const and return a Diffusion")
  if(NOT errors MATCHES "error: [^\n]*${wanted}")
    message(FATAL_ERROR "no error says: ${wanted}\n${errors}")
  endif()
endforeach()
