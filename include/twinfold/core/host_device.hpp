#pragma once

/// Marks a function that both the CPU and the GPU run, such as a job's `map` and `combine`.
#ifdef __CUDACC__
#define TWINFOLD_HOST_DEVICE __host__ __device__
#else
#define TWINFOLD_HOST_DEVICE
#endif

// For the few per-record functions whose inlining decides the speed of a job.
#define TWINFOLD_DETAIL_INLINE inline __attribute__((always_inline))
