#include "core/gpu/runtime.hpp"
#include "segments/gpu/encode_runs.cuh"
#include "segments/gpu/run_counts.cuh"
#include "segments/gpu_calls.hpp"

namespace twinfold::detail::segmented {

void run_counts_on_gpu(gpu_stream stream, input_array values, mutable_index_view counts) {
  with_comparable(values.type, [&]<class T>(T) {
    with_pointer(counts,
                 [&](auto* to) { count_runs_of(stream, values.as<T>().data, values.rows, to); });
  });
}

void encode_runs_on_gpu(gpu_stream stream, input_array values, void* run_values,
                        mutable_index_view offsets, mutable_index_view run_count) {
  with_comparable(values.type, [&]<class T>(T) {
    encode_runs_of(stream, values.as<T>().data, values.rows, static_cast<T*>(run_values), offsets,
                   run_count);
  });
}

std::size_t encode_runs_on_gpu(gpu_stream stream, input_array values, void* run_values,
                               mutable_index_view offsets) {
  const gpu::stream_memory count(sizeof(std::size_t), stream);
  encode_runs_on_gpu(stream, values, run_values, offsets, {count.as<std::size_t>(), 1});
  return gpu::download(count.as<std::size_t>(), stream);
}

}  // namespace twinfold::detail::segmented
