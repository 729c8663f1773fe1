cmake_minimum_required(VERSION 3.22)
project(gaps LANGUAGES CXX)

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_ARCHITECTURES 75 CACHE STRING "The oldest GPU to run on")
  enable_language(CUDA)
endif()
add_subdirectory(twinfold EXCLUDE_FROM_ALL)

add_executable(gaps main.cpp)
target_link_libraries(gaps PRIVATE twinfold::twinfold)
twinfold_add_jobs(gaps HEADERS longest_gap.hpp JOBS longest_gap)
