find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

add_library(twinfold_test_support STATIC cluster/thread_ranks.cpp support/backends.cpp support/main.cpp)
target_include_directories(twinfold_test_support PUBLIC .)
target_link_libraries(twinfold_test_support PUBLIC twinfold_internals GTest::gmock)
# The tests' own loops need no speed, and this halves their build.
target_compile_options(twinfold_test_support PUBLIC "$<$<COMPILE_LANGUAGE:CXX>:-O0>")

add_executable(twinfold_tests
  cluster/input_split_test.cpp
  columns/floats_test.cpp
  core/bytes_test.cpp
  core/context_test.cpp
  core/decimal_test.cpp
  core/digits_test.cpp
  core/exact_sum_test.cpp
  core/threads_test.cpp
  docs/examples_test.cpp
  fuzz/corpus_test.cpp
  fuzz/expression_target.cpp
  fuzz/format_targets.cpp
  fuzz/model_target.cpp
  fuzz/targets.cpp
  formats/inflate_ahead_test.cpp
  formats/numbers_test.cpp
  formats/records_test.cpp
  formats/temporary_name_test.cpp
  query/count_test.cpp
  query/frames_test.cpp
  query/group_errors_test.cpp
  query/group_test.cpp
  query/queries_test.cpp
  engine/chains_test.cpp
  engine/grouping_test.cpp
  engine/key_patterns_test.cpp
  engine/map_only_test.cpp
  engine/run_test.cpp
  engine/scaling_test.cpp
  engine/sharing_test.cpp
  support/compare_rows.cpp
  support/reference.cpp)
target_link_libraries(twinfold_tests PRIVATE twinfold_test_support rapidcheck)
twinfold_add_jobs(twinfold_tests
  HEADERS support/collecting_jobs.hpp support/jobs.hpp
  JOBS test::whole_rows test::sum_numbers test::by_remainder test::sum_doubles test::bounding_boxes
       test::substrings test::letter_counts test::refuse_negatives test::evens_first
       test::repeat_by_digit test::placed_text test::no_empty_lines test::placed_cells
       test::split_lines test::longest_first test::neighbours test::digits_of
       test::indexes_of<int> test::indexes_of<long> test::sizes_of_groups test::products)
if(TWINFOLD_HAS_CUDA)
  target_sources(twinfold_tests PRIVATE core/gpu/device_memory_test.cpp)
endif()
add_subdirectory(segments)
gtest_discover_tests(twinfold_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

add_executable(twinfold_allocation_tests cluster/failed_allocation_test.cpp)
target_link_libraries(twinfold_allocation_tests PRIVATE twinfold_test_support)
gtest_discover_tests(twinfold_allocation_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)

if(TWINFOLD_HAS_MPI)
  add_executable(twinfold_mpi_user cluster/mpi_user.cpp)
  target_include_directories(twinfold_mpi_user PRIVATE .)
  target_link_libraries(twinfold_mpi_user PRIVATE twinfold::mpi)
endif()

add_subdirectory(schedule)
add_subdirectory(trees)

# A job that must not compile, and what the compiler must say of it: that alone.
function(add_compile_error_test fault message)
  add_test(NAME CompileError.${fault}
    COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -I${PROJECT_SOURCE_DIR}/include
            -DJOB=${fault} ${CMAKE_CURRENT_SOURCE_DIR}/compile_errors/wrong_jobs.cpp)
  set_tests_properties(CompileError.${fault} PROPERTIES
    PASS_REGULAR_EXPRESSION "failed[^\n]*${message}" FAIL_REGULAR_EXPRESSION "error:.*error:")
endfunction()
add_compile_error_test(floating_value "twinfold::exact_sum")
add_compile_error_test(padded_key "no padding")
add_compile_error_test(no_types "must name its types")
add_compile_error_test(wrong_record "needs `void map")
add_compile_error_test(wrong_combine "needs `value combine")
add_compile_error_test(no_output "needs `using output")
add_compile_error_test(no_reduce "needs `void reduce")
add_compile_error_test(wrong_order "`bool before")
add_compile_error_test(holds_vector "twinfold::side_data")
