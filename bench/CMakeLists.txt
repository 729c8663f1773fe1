function(add_bench_tool name)
  add_executable(twinfold_${name} ${name}.cpp)
  target_link_libraries(twinfold_${name} PRIVATE twinfold_internals ${ARGN})
endfunction()

add_bench_tool(generate)
add_bench_tool(plan)
target_compile_definitions(twinfold_plan PRIVATE
  ZERO_BUBBLE_CSV="${PROJECT_SOURCE_DIR}/tests/schedule/data/zero_bubble.csv")
if(TWINFOLD_HAS_CUDA)
  add_bench_tool(feed CUDA::cudart_static)
endif()
add_subdirectory(jobs)
add_subdirectory(segments)
