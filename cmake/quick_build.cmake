# For a single build from nothing, as in CI. Day to day ccache does better, and these would defeat it.

function(precompile target)
  set(headers algorithm array atomic bit charconv chrono cmath condition_variable cstring filesystem
      functional map memory mutex numeric optional random ranges span string string_view
      unordered_map utility vector fmt/format.h ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${headers})
endfunction()

precompile(twinfold)
precompile(twinfold_cli)
if(TWINFOLD_TESTS)
  precompile(twinfold_tests gmock/gmock.h rapidcheck.h rapidcheck/gtest.h twinfold/twinfold.hpp)
endif()

# The library's own kernels show that every GPU is served. Those of its users take the first.
if(TWINFOLD_HAS_CUDA AND TWINFOLD_TESTS)
  list(GET CMAKE_CUDA_ARCHITECTURES 0 first)
  set_target_properties(twinfold_tests example_jobs twinfold_grouping PROPERTIES
    CUDA_ARCHITECTURES ${first})
endif()
