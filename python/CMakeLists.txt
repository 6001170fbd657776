# The Python package: a module for each instruction set, of which heap/_core.py takes the best that the processor has.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

function(heap_add_extension name)
  nanobind_add_module(${name} NB_STATIC NOMINSIZE NB_SUPPRESS_WARNINGS ${ARGN})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/heap)
  target_compile_definitions(${name} PRIVATE HEAP_MODULE=${name})
  install(TARGETS ${name} LIBRARY DESTINATION heap COMPONENT python EXCLUDE_FROM_ALL)
endfunction()

heap_add_extension(_processor bindings/processor.cpp)

if(NOT HEAP_WHEEL)
  # For the tests: the package in the build folder, on the library and the commands that are built there anyway.
  heap_add_extension(_native bindings/module.cpp $<TARGET_OBJECTS:heap_compiled> $<TARGET_OBJECTS:heap_engine_qp>)
  target_link_libraries(_native PRIVATE heap_development heap_command_line)
  target_compile_options(_native PRIVATE -O1)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} heap/*.py heap/recording)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/heap)
  foreach(file IN LISTS files)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${CMAKE_CURRENT_BINARY_DIR}/${file} SYMBOLIC)
  endforeach()
  add_dependencies(heap_tests _native _processor)
  add_test(NAME python COMMAND Python::Interpreter -m pytest -q -p no:cacheprovider ${PROJECT_SOURCE_DIR}/tests/python)
  set_tests_properties(python PROPERTIES ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR})
  return()
endif()

include(wheel.cmake)
