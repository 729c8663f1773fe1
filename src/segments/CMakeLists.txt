target_sources(twinfold PRIVATE
  calls.cpp
  checks.cpp
  cpu/expand.cpp
  cpu/fold.cpp
  cpu/pieces.cpp
  cpu/runs.cpp
  cpu/survey.cpp)

if(TWINFOLD_HAS_CUDA)
  target_sources(twinfold PRIVATE
    gpu/expand.cu
    gpu/fold.cu
    gpu/pieces.cu
    gpu/runs.cu
    gpu/survey.cu)
else()
  target_sources(twinfold PRIVATE no_gpu/calls.cpp)
endif()
