# For a single build from nothing, as in CI. ccache keeps nothing that uses a precompiled header, so
# with it only the tests do: the tests of the installs need the other objects again.

function(precompile target headers)
  target_precompile_headers(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${PROJECT_SOURCE_DIR}/cmake/${headers}>")
endfunction()

if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  precompile(twinfold usual_headers.hpp)
  precompile(twinfold_cli usual_headers.hpp)
endif()
if(TWINFOLD_TESTS)
  precompile(twinfold_tests usual_test_headers.hpp)
  precompile(twinfold_trees_tests usual_test_headers.hpp)
endif()
