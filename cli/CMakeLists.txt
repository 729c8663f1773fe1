find_package(CLI11 2.1 REQUIRED)

add_executable(twinfold_cli main.cpp arguments.cpp describe.cpp progress_bar.cpp)
target_link_libraries(twinfold_cli PRIVATE twinfold::twinfold twinfold_warnings fmt::fmt CLI11::CLI11)
target_compile_definitions(twinfold_cli PRIVATE TWINFOLD_VERSION="${PROJECT_VERSION}")
set_target_properties(twinfold_cli PROPERTIES
  OUTPUT_NAME twinfold
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
