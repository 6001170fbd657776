# `cmake --install` gives a package that `find_package(heap)` finds, and `cpack` an archive of it. Both can be moved.
include(CMakePackageConfigHelpers)
set(package_folder share/cmake/heap)
set(CMAKE_SKIP_INSTALL_ALL_DEPENDENCY ON)  # or `cpack` would build heap::compiled first

install(DIRECTORY include/heap DESTINATION include COMPONENT library)
install(TARGETS heap EXPORT heap-targets INCLUDES DESTINATION include)
install(EXPORT heap-targets NAMESPACE heap:: DESTINATION ${package_folder} COMPONENT library)
write_basic_package_version_file(heap-config-version.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES cmake/heap-config.cmake cmake/dependencies.cmake ${PROJECT_BINARY_DIR}/heap-config-version.cmake
        DESTINATION ${package_folder} COMPONENT library)
install(FILES LICENSE README.md CHANGELOG.md DESTINATION share/doc/heap COMPONENT library)
install(DIRECTORY docs DESTINATION share/doc/heap COMPONENT library)

# heap::compiled is installed if it has been built. Like the program, it stays out of the archive.
install(TARGETS heap_compiled EXPORT heap-compiled-targets ARCHIVE DESTINATION lib COMPONENT compiled OPTIONAL)
install(EXPORT heap-compiled-targets NAMESPACE heap:: DESTINATION ${package_folder} COMPONENT library)

# The program is installed if it has been built. It is tuned for this processor, so it stays out of the archive.
if(TARGET heap_program)
  set_target_properties(heap_program PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS heap_program RUNTIME COMPONENT program OPTIONAL)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME heap-${PROJECT_VERSION})
  set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};heap;library;/")
  set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(\\\\.git|build[^/]*)/")
  include(CPack)
endif()
