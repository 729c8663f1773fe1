target_sources(twinfold PRIVATE
  calls.cpp
  checks.cpp
  reduce_calls.cpp
  cpu/dots.cpp
  cpu/elements.cpp
  cpu/expand.cpp
  cpu/fold.cpp
  cpu/gather.cpp
  cpu/pieces.cpp
  cpu/runs.cpp
  cpu/scatter.cpp
  cpu/survey.cpp)

if(TWINFOLD_HAS_CUDA)
  target_sources(twinfold PRIVATE
    gpu/dots.cu
    gpu/elements.cu
    gpu/expand.cu
    gpu/fold.cu
    gpu/gather.cu
    gpu/pieces.cu
    gpu/runs.cu
    gpu/scatter.cu
    gpu/scratch.cpp
    gpu/survey.cu)
else()
  target_sources(twinfold PRIVATE no_gpu/calls.cpp)
endif()
