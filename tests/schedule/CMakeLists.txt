add_executable(twinfold_schedule_tests
  ../support/main.cpp
  check_test.cpp
  exhaustive_cuts.cpp
  layer_reference.cpp
  layers_test.cpp
  named_test.cpp
  reference.cpp
  search_test.cpp)
target_include_directories(twinfold_schedule_tests PRIVATE ..)
target_compile_definitions(twinfold_schedule_tests PRIVATE
  SCHEDULE_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data/")
target_link_libraries(twinfold_schedule_tests PRIVATE twinfold_internals GTest::gmock rapidcheck)
# Only the exhaustive search needs speed.
set_source_files_properties(
  ../support/main.cpp check_test.cpp layers_test.cpp named_test.cpp search_test.cpp
  PROPERTIES COMPILE_OPTIONS -O0)
gtest_discover_tests(twinfold_schedule_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
