# What `cmake --install` gives: the library, its headers, and find_package(hashweave).
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/hashweave")

install(TARGETS hashweave EXPORT hashweave-targets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY include/hashweave TYPE INCLUDE)
install(EXPORT hashweave-targets NAMESPACE hashweave:: DESTINATION "${package_folder}")

configure_file(cmake/hashweave-config.cmake.in hashweave-config.cmake @ONLY)
write_basic_package_version_file(hashweave-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/hashweave-config.cmake" "${PROJECT_BINARY_DIR}/hashweave-config-version.cmake"
        DESTINATION "${package_folder}")
