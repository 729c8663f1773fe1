# The same objects go into programs and into shared libraries, such as the Python module. With
# their symbols hidden, calls between them cost no more there.
function(twinfold_make_embeddable target)
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden
    CUDA_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
endfunction()

add_library(twinfold STATIC
  core/bytes.cpp
  core/context.cpp
  core/decimal.cpp
  core/devices.cpp
  core/error.cpp
  core/exact_sum.cpp
  core/executor.cpp
  core/fork_guard.cpp
  core/interruption.cpp
  core/memory.cpp
  core/memory_budget.cpp
  core/process_limits.cpp
  core/temporary_file.cpp
  core/text.cpp
  core/threads.cpp)
add_library(twinfold::twinfold ALIAS twinfold)
twinfold_make_embeddable(twinfold)

target_include_directories(twinfold PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" PRIVATE .)
target_compile_features(twinfold PUBLIC cxx_std_20)
# A fused multiply-add rounds differently, and the two devices would not fuse alike.
target_compile_options(twinfold PUBLIC
  "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;-Xcompiler=-ffp-contract=off>")
target_link_libraries(twinfold PRIVATE
  $<BUILD_INTERFACE:twinfold_warnings> fmt::fmt hwy::hwy hwy::hwy_contrib TBB::tbb PkgConfig::utf8proc
  PkgConfig::re2 cctz)

add_subdirectory(cluster)
add_subdirectory(columns)
add_subdirectory(engine)
add_subdirectory(formats)
add_subdirectory(query)
add_subdirectory(schedule)
add_subdirectory(segments)
add_subdirectory(trees)

if(TWINFOLD_HAS_CUDA)
  target_sources(twinfold PRIVATE
    core/gpu/device_memory.cpp
    core/gpu/kernel_image.cu
    core/gpu/runtime.cpp
    core/gpu/session.cpp
    core/gpu/stream.cpp)
  # As a flag, since CMake knows cuda_std_20 only from 3.25.2.
  target_compile_options(twinfold PUBLIC "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>")
  target_link_libraries(twinfold PRIVATE CUDA::cudart_static)
else()
  target_sources(twinfold PRIVATE core/no_gpu/gpu_support.cpp)
endif()

# For tests and benchmarks, which also use the private headers.
add_library(twinfold_internals INTERFACE)
target_include_directories(twinfold_internals INTERFACE .)
target_link_libraries(twinfold_internals INTERFACE twinfold twinfold_warnings fmt::fmt hwy::hwy)
