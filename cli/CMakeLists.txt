find_package(CLI11 2.1 REQUIRED)

add_executable(twinfold_cli
  command_line.cpp
  count_command.cpp
  describe_command.cpp
  devices_command.cpp
  group_command.cpp
  highway_timer.cpp
  main.cpp
  plan_command.cpp
  predict_command.cpp
  progress_bar.cpp
  ranks.cpp
  reading_options.cpp
  table_command.cpp
  table_output.cpp
  terminal.cpp
  train_command.cpp
  training_options.cpp)
target_link_libraries(twinfold_cli PRIVATE
  twinfold::twinfold twinfold_warnings fmt::fmt hwy::hwy CLI11::CLI11)
target_compile_definitions(twinfold_cli PRIVATE TWINFOLD_VERSION="${PROJECT_VERSION}")
set_target_properties(twinfold_cli PROPERTIES
  OUTPUT_NAME twinfold
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

if(NOT TWINFOLD_HAS_MPI)
  target_link_libraries(twinfold_cli PRIVATE twinfold::mpi)
  return()
endif()

# It takes its few sources and not the library, most of which would come along.
set(src "${PROJECT_SOURCE_DIR}/src")
add_library(twinfold_mpi_plugin MODULE
  mpi/plugin.cpp
  ${src}/cluster/mpi/communicator.cpp
  ${src}/cluster/mpi/launch.cpp
  ${src}/cluster/mpi/mpi_library.cpp
  ${src}/core/error.cpp
  ${src}/core/text.cpp)
twinfold_make_embeddable(twinfold_mpi_plugin)
target_compile_features(twinfold_mpi_plugin PRIVATE cxx_std_20)
target_include_directories(twinfold_mpi_plugin PRIVATE "${PROJECT_SOURCE_DIR}/include" "${src}")
target_link_libraries(twinfold_mpi_plugin PRIVATE
  twinfold_warnings fmt::fmt MPI::MPI_CXX PkgConfig::utf8proc)
target_link_options(twinfold_mpi_plugin PRIVATE "LINKER:--no-undefined")
set_target_properties(twinfold_mpi_plugin PROPERTIES
  PREFIX ""
  OUTPUT_NAME twinfold-mpi
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

target_sources(twinfold_cli PRIVATE mpi/loader.cpp ${src}/cluster/launched_tasks.cpp)
target_include_directories(twinfold_cli PRIVATE "${src}")
target_link_libraries(twinfold_cli PRIVATE ${CMAKE_DL_LIBS})
# The static library too, so that an install after building only the command finds all its files.
add_dependencies(twinfold_cli twinfold_mpi_plugin twinfold_mpi)
