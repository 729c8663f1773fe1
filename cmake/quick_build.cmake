# For a single build from nothing, as in CI. Day to day ccache does better, and these would defeat it.

function(precompile target headers)
  target_precompile_headers(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${PROJECT_SOURCE_DIR}/cmake/${headers}>")
endfunction()

precompile(twinfold usual_headers.hpp)
precompile(twinfold_cli usual_headers.hpp)
if(TWINFOLD_TESTS)
  precompile(twinfold_tests usual_test_headers.hpp)
  precompile(twinfold_trees_tests usual_test_headers.hpp)
endif()

# The library and the benchmarks show that every GPU is served, so these take only the last.
if(TWINFOLD_HAS_CUDA AND TWINFOLD_TESTS)
  list(GET CMAKE_CUDA_ARCHITECTURES -1 last)
  set_target_properties(twinfold_tests example_jobs PROPERTIES CUDA_ARCHITECTURES ${last})
endif()
