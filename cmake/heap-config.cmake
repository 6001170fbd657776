include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
if(TARGET heap::heap)
  heap_add_cuda_target()  # the language may have been enabled since
else()
  include(${CMAKE_CURRENT_LIST_DIR}/heap-targets.cmake)
  heap_find_dependencies(heap::heap)
endif()
