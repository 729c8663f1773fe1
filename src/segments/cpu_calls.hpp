// The calls on the CPU, for arguments that have passed their checks and hold some work.
#pragma once
#include <vector>

#include "segments/requests.hpp"

namespace twinfold::detail::segmented {

/// Sizes, with an offset for every 256 of them. The one pass that adds them up also checks them.
struct bundled_sizes {
  static constexpr unsigned bundle_bits = 8;

  bundled_sizes(const executor& on, index_view each);

  index_view sizes;
  std::vector<index_t> offsets;
  survey found;
};

survey survey_offsets_on_cpu(const executor& on, index_view offsets);

void offsets_on_cpu(const executor& on, const bundled_sizes& bundles, mutable_index_view offsets);
void ids_from_sizes_on_cpu(const executor& on, const bundled_sizes& bundles,
                           mutable_index_view ids);
void ids_from_offsets_on_cpu(const executor& on, index_view offsets, mutable_index_view ids);
void repeat_on_cpu(const executor& on, input_array values, const bundled_sizes& bundles,
                   output_array repeated);

void run_counts_on_cpu(const executor& on, input_array values, mutable_index_view counts);
/// Returns the number of runs. Writes nothing unless `offsets` has room for all.
std::size_t encode_runs_on_cpu(const executor& on, input_array values, void* run_values,
                               mutable_index_view offsets);

void reduce_numbers_on_cpu(const executor& on, const fold_request& request);
void scan_numbers_on_cpu(const executor& on, const fold_request& request);

index_t find_stray_id_on_cpu(const executor& on, index_view ids, std::size_t limit);
void sort_by_segment_on_cpu(const executor& on, index_view index, mutable_index_view order,
                            mutable_index_view offsets);
void gather_on_cpu(const executor& on, input_array values, index_view index, output_array results);
void scatter_items_on_cpu(const executor& on, const scatter_request& request);

/// For argmin and argmax, given each segment's min or max, and for any and all.
void search_on_cpu(const executor& on, const fold_request& request, const void* extremes);
void finish_logsumexp_on_cpu(const executor& on, const fold_request& request, const void* exp_sums);
void finish_softmax_on_cpu(const executor& on, const softmax_request& request);
void dot_rows_on_cpu(const executor& on, const input_items& left, const input_items& right,
                     output_array results);

}  // namespace twinfold::detail::segmented
