add_executable(twinfold_segments_cpu cpu.cpp)
target_link_libraries(twinfold_segments_cpu PRIVATE twinfold_internals)

if(TWINFOLD_HAS_CUDA)
  # Its peers take minutes to compile, so it is built only when named.
  add_executable(twinfold_segments_gpu EXCLUDE_FROM_ALL gpu.cu peers_expand.cu peers_fold.cu peers_runs.cu)
  target_link_libraries(twinfold_segments_gpu PRIVATE twinfold_internals CUDA::cudart_static)
  target_compile_options(twinfold_segments_gpu PRIVATE --extended-lambda)
endif()
