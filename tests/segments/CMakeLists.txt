target_sources(twinfold_tests PRIVATE
  errors_test.cpp
  examples_test.cpp
  expand_test.cpp
  fold_test.cpp
  graph_test.cpp
  half_test.cpp
  pieces_test.cpp
  runs_test.cpp
  support.cpp)

if(TWINFOLD_HAS_CUDA)
  target_sources(twinfold_tests PRIVATE gpu/memory.cpp gpu/stream_test.cpp gpu/user_calls.cu gpu/huge_test.cpp)
  target_link_libraries(twinfold_tests PRIVATE CUDA::cudart_static)
else()
  target_sources(twinfold_tests PRIVATE no_gpu/memory.cpp user_calls.cpp)
endif()
