find_package(CLI11 2.1 REQUIRED)

add_executable(twinfold_cli
  command_line.cpp
  count_command.cpp
  devices_command.cpp
  group_command.cpp
  main.cpp
  plan_command.cpp
  predict_command.cpp
  progress_bar.cpp
  ranks.cpp
  reading_options.cpp
  table_command.cpp
  table_output.cpp
  terminal.cpp
  train_command.cpp)
target_link_libraries(twinfold_cli PRIVATE
  twinfold::twinfold twinfold::mpi twinfold_warnings fmt::fmt CLI11::CLI11)
target_compile_definitions(twinfold_cli PRIVATE TWINFOLD_VERSION="${PROJECT_VERSION}")
set_target_properties(twinfold_cli PROPERTIES
  OUTPUT_NAME twinfold
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
