foreach(name rows numbers dialect model parquet json expression)
  add_executable(fuzz_${name} main.cpp)
  target_compile_definitions(fuzz_${name} PRIVATE TWINFOLD_FUZZ_CHECK=check_${name})
  target_link_libraries(fuzz_${name} PRIVATE twinfold_fuzz_checks)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()

add_library(twinfold_fuzz_checks STATIC
  expression_target.cpp format_targets.cpp model_target.cpp targets.cpp
  ../support/compare_rows.cpp ../support/reference.cpp)
target_include_directories(twinfold_fuzz_checks PUBLIC ..)
target_link_libraries(twinfold_fuzz_checks PUBLIC twinfold_internals)
