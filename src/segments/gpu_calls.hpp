// The calls on the GPU, for arrays whose lengths fit and that hold some work. Those that return a
// value wait for it. `gpu/` or `no_gpu/` answers, as linked.
#pragma once
#include <memory>

#include "segments/requests.hpp"

namespace twinfold::detail::segmented {

using gpu_stream = CUstream_st*;

/// Where a call takes this much scratch, has the pool keep it from now until release_scratch.
void expect_scratch_on_gpu(gpu_stream stream, std::size_t bytes);
/// For the work that is queued on the stream while it lives.
std::shared_ptr<void> scratch_on_gpu(gpu_stream stream, std::size_t bytes);

bool gpu_can_reach(const void* address);
index_t read_on_gpu(gpu_stream stream, index_view from, index_t at);
survey survey_sizes_on_gpu(gpu_stream stream, index_view sizes);
survey survey_offsets_on_gpu(gpu_stream stream, index_view offsets);

void offsets_on_gpu(gpu_stream stream, index_view sizes, mutable_index_view offsets);
void ids_from_sizes_on_gpu(gpu_stream stream, index_view sizes, mutable_index_view ids);
void ids_from_offsets_on_gpu(gpu_stream stream, index_view offsets, mutable_index_view ids);
void repeat_on_gpu(gpu_stream stream, input_array values, index_view counts, output_array repeated);

void run_counts_on_gpu(gpu_stream stream, input_array values, mutable_index_view counts);
/// Both count all runs, and write those that `offsets` has room for.
std::size_t encode_runs_on_gpu(gpu_stream stream, input_array values, void* run_values,
                               mutable_index_view offsets);
void encode_runs_on_gpu(gpu_stream stream, input_array values, void* run_values,
                        mutable_index_view offsets, mutable_index_view run_count);

void reduce_numbers_on_gpu(gpu_stream stream, const fold_request& request);
void scan_numbers_on_gpu(gpu_stream stream, const fold_request& request);

index_t find_stray_id_on_gpu(gpu_stream stream, index_view ids, std::size_t limit);
void sort_by_segment_on_gpu(gpu_stream stream, index_view index, mutable_index_view order,
                            mutable_index_view offsets);
void gather_on_gpu(gpu_stream stream, input_array values, index_view index, output_array results);
void scatter_items_on_gpu(gpu_stream stream, const scatter_request& request);

/// For argmin and argmax, given each segment's min or max, and for any and all.
void search_on_gpu(gpu_stream stream, const fold_request& request, const void* extremes);
void finish_logsumexp_on_gpu(gpu_stream stream, const fold_request& request, const void* exp_sums);
void finish_softmax_on_gpu(gpu_stream stream, const softmax_request& request);
void dot_rows_on_gpu(gpu_stream stream, const input_items& left, const input_items& right,
                     output_array results);

}  // namespace twinfold::detail::segmented
