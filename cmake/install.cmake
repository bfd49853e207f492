# Installs the headers, the CMake package, the built-in models and, if it is built, the tool.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/runeline)
configure_package_config_file(cmake/runeline-config.cmake.in runeline-config.cmake
    INSTALL_DESTINATION ${package_folder}
    PATH_VARS CMAKE_INSTALL_DATADIR)
write_basic_package_version_file(runeline-config-version.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

install(DIRECTORY include/runeline TYPE INCLUDE)
install(TARGETS runeline EXPORT runeline-targets)
install(EXPORT runeline-targets NAMESPACE runeline:: DESTINATION ${package_folder})
install(FILES
    ${PROJECT_BINARY_DIR}/runeline-config.cmake
    ${PROJECT_BINARY_DIR}/runeline-config-version.cmake
    cmake/runeline-components.cmake
    DESTINATION ${package_folder})
install(DIRECTORY cmake/compiled DESTINATION ${package_folder})
install(FILES ${runeline_BUILTIN_MODEL} ${runeline_BUILTIN_FINDER} DESTINATION ${CMAKE_INSTALL_DATADIR}/runeline)
install(FILES LICENSE TYPE DOC)
if(RUNELINE_BUILD_TOOL)
    install(TARGETS runeline_tool)
endif()

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ)
    set(CPACK_PACKAGE_VENDOR Runeline)
    set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
    set(CPACK_STRIP_FILES ON)
    set(CPACK_SOURCE_IGNORE_FILES /build/ /[.]git/)
    include(CPack)
endif()
