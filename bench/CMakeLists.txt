function(add_bench_tool name)
  add_executable(twinfold_${name} ${name}.cpp)
  target_link_libraries(twinfold_${name} PRIVATE twinfold_internals ${ARGN})
endfunction()

add_bench_tool(generate)
add_bench_tool(plan)
target_compile_definitions(twinfold_plan PRIVATE
  ZERO_BUBBLE_CSV="${PROJECT_SOURCE_DIR}/tests/schedule/data/zero_bubble.csv")
add_bench_tool(plan_layers)
target_sources(twinfold_plan_layers PRIVATE
  ../tests/schedule/exhaustive_cuts.cpp
  ../tests/schedule/layer_reference.cpp)
target_include_directories(twinfold_plan_layers PRIVATE ../tests)
if(TWINFOLD_HAS_CUDA)
  add_bench_tool(feed CUDA::cudart_static)
  # For tensors.py, beside CuPy, whose CUDA runtime must not be taken for this one's.
  add_library(twinfold_sort_reduce MODULE EXCLUDE_FROM_ALL sort_reduce.cu)
  target_link_options(twinfold_sort_reduce PRIVATE "LINKER:--exclude-libs,ALL")
endif()
add_subdirectory(jobs)
add_subdirectory(segments)
add_subdirectory(trees)
