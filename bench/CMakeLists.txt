function(add_bench_tool name)
  add_executable(twinfold_${name} ${name}.cpp)
  target_link_libraries(twinfold_${name} PRIVATE twinfold_internals ${ARGN})
endfunction()

add_bench_tool(generate)
if(TWINFOLD_HAS_CUDA)
  add_bench_tool(feed CUDA::cudart_static)
endif()
