// A call that takes the user's own code is compiled where it is made: by nvcc for both devices, and
// by any other compiler for the CPU. The two forms live in inline namespaces of different names, so
// a program may have both and the linker cannot mistake one for the other.
#pragma once
#include "twinfold/core/error.hpp"

#ifdef __CUDACC__
#define TWINFOLD_DETAIL_COMPILED_FOR both_devices
#include "twinfold/segments/detail/fold_kernels.cuh"
#include "twinfold/segments/detail/owners.cuh"
#include "twinfold/segments/detail/row_kernels.cuh"
#else
#define TWINFOLD_DETAIL_COMPILED_FOR cpu_alone
namespace twinfold::detail::segmented {

inline device_error not_compiled_for_gpu(const std::string& call) {
  return {call + ": its function was not compiled for the GPU",
          "Make the call in a file that nvcc compiles, or pass on_cpu()."};
}

void visit_items_on_gpu(const auto&...) { throw not_compiled_for_gpu("for_each_item"); }
void reduce_items_on_gpu(const auto&...) { throw not_compiled_for_gpu("segmented_reduce"); }
void reduce_rows_on_gpu(const auto&...) { throw not_compiled_for_gpu("segmented_reduce"); }
void scan_on_gpu(const auto&...) { throw not_compiled_for_gpu("segmented_scan"); }

}  // namespace twinfold::detail::segmented
#endif
