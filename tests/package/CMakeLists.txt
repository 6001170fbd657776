# A user's project, which check.sh copies out of the source tree with the README's program.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)

if(DEFINED HEAP_URL)
  include(FetchContent)
  FetchContent_Declare(heap GIT_REPOSITORY ${HEAP_URL} GIT_TAG main)
  FetchContent_MakeAvailable(heap)
elseif(DEFINED HEAP_FOLDER)
  add_subdirectory(${HEAP_FOLDER} heap)
else()
  find_package(heap 0.1 REQUIRED)
endif()

add_executable(readme readme.cpp)
target_link_libraries(readme PRIVATE heap::heap)

if(TARGET heap::compiled)
  add_executable(readme_compiled EXCLUDE_FROM_ALL readme.cpp)
  target_link_libraries(readme_compiled PRIVATE heap::compiled)
endif()

# Both units include every header, so a definition that is not inline fails to link.
add_executable(two_units first.cpp second.cpp)
target_link_libraries(two_units PRIVATE heap::heap)
target_compile_options(two_units PRIVATE -O0 -Wall -Wextra -Werror -include ${PROJECT_SOURCE_DIR}/every_header.hpp)
