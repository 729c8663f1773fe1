#include "segments/gpu_calls.hpp"
#include "segments/number_folds.hpp"
#include "twinfold/segments/detail/fold_kernels.cuh"
#include "twinfold/segments/detail/row_kernels.cuh"

namespace twinfold::detail::segmented {

void reduce_numbers_on_gpu(gpu_stream stream, const fold_request& request) {
  with_reduce_call(request, [&](const auto& call) {
    call.values.width == 1 ? reduce_items_on_gpu(stream, call) : reduce_rows_on_gpu(stream, call);
  });
}

void scan_numbers_on_gpu(gpu_stream stream, const fold_request& request) {
  with_scan_call(request, [&](const auto& call) { scan_on_gpu(stream, call); });
}

}  // namespace twinfold::detail::segmented
