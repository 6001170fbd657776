# An outside project, which .ci/run builds against the installed package.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)

find_package(heap 0.1 REQUIRED)
add_executable(user user.cpp)
target_link_libraries(user PRIVATE heap::heap)
