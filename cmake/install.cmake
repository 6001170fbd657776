# `cmake --install` gives a package that `find_package(heap)` finds, with the dependencies that were found here.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/heap)

install(DIRECTORY include/heap TYPE INCLUDE)
install(TARGETS heap EXPORT heap-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
set(package_has_cuda OFF)
if(TARGET heap_cuda)
  set(package_has_cuda ON)
  install(TARGETS heap_cuda EXPORT heap-targets)
endif()
install(EXPORT heap-targets NAMESPACE heap:: DESTINATION ${package_folder})

configure_file(cmake/heap-config.cmake.in heap-config.cmake @ONLY)
write_basic_package_version_file(heap-config-version.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES ${PROJECT_BINARY_DIR}/heap-config.cmake ${PROJECT_BINARY_DIR}/heap-config-version.cmake
        DESTINATION ${package_folder})
