# Two components, each with a .deb: the command, and the library with its headers and CMake package.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/twinfold")
set_target_properties(twinfold_mpi PROPERTIES EXPORT_NAME mpi)
install(TARGETS twinfold EXPORT twinfold-targets COMPONENT library
  INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY include/twinfold TYPE INCLUDE COMPONENT library)
install(EXPORT twinfold-targets NAMESPACE twinfold:: DESTINATION "${package_folder}" COMPONENT library)
if(TWINFOLD_HAS_MPI)
  install(TARGETS twinfold_mpi EXPORT twinfold-mpi-targets COMPONENT library)
  install(EXPORT twinfold-mpi-targets NAMESPACE twinfold:: DESTINATION "${package_folder}"
    COMPONENT library)
endif()

configure_package_config_file(cmake/twinfold-config.cmake.in twinfold-config.cmake
  INSTALL_DESTINATION "${package_folder}")
write_basic_package_version_file(twinfold-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES
  "${PROJECT_BINARY_DIR}/twinfold-config.cmake"
  "${PROJECT_BINARY_DIR}/twinfold-config-version.cmake"
  cmake/twinfold_add_jobs.cmake
  DESTINATION "${package_folder}" COMPONENT library)

if(NOT TWINFOLD_COMMAND)
  return()
endif()

install(TARGETS twinfold_cli COMPONENT command)
if(TWINFOLD_HAS_MPI)
  # Where cli/mpi/loader.cpp looks, from the command's own folder.
  cmake_path(GET CMAKE_INSTALL_BINDIR PARENT_PATH above_command)
  cmake_path(APPEND above_command lib twinfold OUTPUT_VARIABLE plugin_folder)
  install(TARGETS twinfold_mpi_plugin LIBRARY DESTINATION "${plugin_folder}" COMPONENT command)
endif()
# In a process of its own, so that its variables do not leak into the rest of the install.
install(CODE "
  execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND [[${CMAKE_COMMAND}]]
    [[-DPROGRAM=$<TARGET_FILE:twinfold_cli>]] [[-DMAN_PAGE=${PROJECT_BINARY_DIR}/twinfold.1]]
    -P [[${PROJECT_SOURCE_DIR}/packaging/man_page.cmake]])" COMPONENT command)
install(FILES "${PROJECT_BINARY_DIR}/twinfold.1.gz" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1"
  COMPONENT command)
install(FILES packaging/completion.bash RENAME twinfold COMPONENT command
  DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
install(FILES packaging/completion.zsh RENAME _twinfold COMPONENT command
  DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions")
install(FILES README.md TYPE DOC COMPONENT command)
install(DIRECTORY docs TYPE DOC COMPONENT command)

include(packaging/debian.cmake)
