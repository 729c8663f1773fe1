add_executable(twinfold_trees_tests
  brute_force_test.cpp
  histograms_test.cpp
  one_model_test.cpp
  shap_test.cpp
  support.cpp
  training_test.cpp)
target_link_libraries(twinfold_trees_tests PRIVATE twinfold_test_support)
gtest_discover_tests(twinfold_trees_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
