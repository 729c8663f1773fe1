# twinfold_add_jobs(<target> HEADERS <file>... JOBS <type>...)
#
# Compiles jobs for the GPU and adds them to <target>, which links twinfold::twinfold. A job that
# is not named here still runs on the CPU. Does nothing in a build without CUDA.
function(twinfold_add_jobs target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;JOBS")
  if(NOT arg_HEADERS OR NOT arg_JOBS OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Usage: twinfold_add_jobs(<target> HEADERS <file>... JOBS <type>...)")
  endif()
  if(NOT TWINFOLD_HAS_CUDA)
    return()
  endif()
  if(NOT CMAKE_CUDA_COMPILE_OBJECT)
    message(FATAL_ERROR "Call enable_language(CUDA) before twinfold_add_jobs.")
  endif()

  set(includes "")
  foreach(header IN LISTS arg_HEADERS)
    cmake_path(ABSOLUTE_PATH header)
    string(APPEND includes "#include \"${header}\"\n")
  endforeach()
  list(JOIN arg_JOBS ", " jobs)
  string(MD5 digest "${target} ${jobs}")
  set(symbol "twinfold_jobs_${digest}")

  set(source "${CMAKE_CURRENT_BINARY_DIR}/${symbol}.cu")
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [[
@includes@#include "twinfold/mapreduce/detail/gpu_job.cuh"

extern "C" {
int @symbol@ = twinfold::gpu::register_jobs<@jobs@>();
}
]])
  target_sources(${target} PRIVATE "${source}")
  # Nothing calls into that file, so the linker would leave it in a static library.
  target_link_options(${target} INTERFACE "LINKER:-u,${symbol}")
endfunction()
