add_executable(word_lengths word_lengths.cpp)
target_link_libraries(word_lengths PRIVATE twinfold::twinfold twinfold_warnings)
twinfold_add_jobs(word_lengths HEADERS word_lengths.hpp JOBS word_lengths)
