# The kernels of all examples, compiled once for them and for the benchmarks.
add_library(example_jobs STATIC example.cpp)
target_include_directories(example_jobs PUBLIC .)
target_link_libraries(example_jobs PUBLIC twinfold::twinfold twinfold_warnings)
twinfold_add_jobs(example_jobs
  HEADERS inverted_index.hpp k_means.hpp page_views.hpp similarity.hpp string_match.hpp
          tutorial/longest_gap.hpp
  JOBS count_views inverted_index longest_gap nearest_centre rank_pages similarity string_match)

foreach(name inverted_index k_means page_views similarity string_match)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE example_jobs)
endforeach()
add_executable(gaps tutorial/main.cpp)
target_link_libraries(gaps PRIVATE example_jobs)
if(TWINFOLD_HAS_MPI)
  add_executable(on_ranks on_ranks.cpp)
  target_link_libraries(on_ranks PRIVATE example_jobs twinfold::mpi)
endif()
