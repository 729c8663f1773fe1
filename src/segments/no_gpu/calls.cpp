#include <stdexcept>

#include "segments/gpu_calls.hpp"
#include "twinfold/segments/scratch.hpp"

namespace twinfold::detail::segmented {
namespace {

[[noreturn]] void absent() { throw std::logic_error("a build without CUDA has no GPU executor"); }

}  // namespace

bool gpu_can_reach(const void*) { absent(); }
index_t read_on_gpu(gpu_stream, index_view, index_t) { absent(); }
survey survey_sizes_on_gpu(gpu_stream, index_view) { absent(); }
survey survey_offsets_on_gpu(gpu_stream, index_view) { absent(); }
void offsets_on_gpu(gpu_stream, index_view, mutable_index_view) { absent(); }
void ids_from_sizes_on_gpu(gpu_stream, index_view, mutable_index_view) { absent(); }
void ids_from_offsets_on_gpu(gpu_stream, index_view, mutable_index_view) { absent(); }
void repeat_on_gpu(gpu_stream, input_array, index_view, output_array) { absent(); }
void run_counts_on_gpu(gpu_stream, input_array, mutable_index_view) { absent(); }
std::size_t encode_runs_on_gpu(gpu_stream, input_array, void*, mutable_index_view) { absent(); }
void encode_runs_on_gpu(gpu_stream, input_array, void*, mutable_index_view, mutable_index_view) {
  absent();
}
void reduce_numbers_on_gpu(gpu_stream, const fold_request&) { absent(); }
void scan_numbers_on_gpu(gpu_stream, const fold_request&) { absent(); }
void expect_scratch_on_gpu(gpu_stream, std::size_t) { absent(); }
std::shared_ptr<void> scratch_on_gpu(gpu_stream, std::size_t) { absent(); }
index_t find_stray_id_on_gpu(gpu_stream, index_view, std::size_t) { absent(); }
void sort_by_segment_on_gpu(gpu_stream, index_view, mutable_index_view, mutable_index_view) {
  absent();
}
void gather_on_gpu(gpu_stream, input_array, index_view, output_array) { absent(); }
void scatter_items_on_gpu(gpu_stream, const scatter_request&) { absent(); }
void search_on_gpu(gpu_stream, const fold_request&, const void*) { absent(); }
void finish_logsumexp_on_gpu(gpu_stream, const fold_request&, const void*) { absent(); }
void finish_softmax_on_gpu(gpu_stream, const softmax_request&) { absent(); }
void dot_rows_on_gpu(gpu_stream, const input_items&, const input_items&, output_array) { absent(); }

}  // namespace twinfold::detail::segmented

void twinfold::release_scratch() {}
