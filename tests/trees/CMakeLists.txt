add_executable(twinfold_trees_tests
  ../cluster/thread_ranks.cpp
  ../support/backends.cpp
  ../support/main.cpp
  brute_force_test.cpp
  histograms_test.cpp
  support.cpp
  training_test.cpp)
target_include_directories(twinfold_trees_tests PRIVATE ..)
target_link_libraries(twinfold_trees_tests PRIVATE twinfold_internals GTest::gmock)
target_compile_options(twinfold_trees_tests PRIVATE -O0)
gtest_discover_tests(twinfold_trees_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
