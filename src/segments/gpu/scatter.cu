// CUB's radix sort brings each segment's items together, in their order, and reads only the bits
// that an id can have. Sums of floats then follow scatter_order.hpp; for all other reductions the
// brackets make no difference, so the sorted reduce takes them.
#include <bit>
#include <cub/device/device_radix_sort.cuh>

#include "segments/gpu_calls.hpp"
#include "segments/number_folds.hpp"
#include "segments/scatter_order.hpp"
#include "twinfold/core/detail/stream.cuh"
#include "twinfold/segments/detail/block.cuh"

namespace twinfold::detail::segmented {
namespace {

/// Either output may be null.
template <class Place>
__global__ void __launch_bounds__(block_size)
    make_pairs(index_view index, unsigned* narrow_ids, Place* places) {
  constexpr unsigned batch = 4;
  const std::size_t first = std::size_t{blockIdx.x} * batch * block_size + threadIdx.x;
  unsigned ids[batch];
#pragma unroll
  for (unsigned i = 0; i < batch; ++i)
    if (narrow_ids != nullptr && first + i * block_size < index.size())
      ids[i] = static_cast<unsigned>(load(index, first + i * block_size));
#pragma unroll
  for (unsigned i = 0; i < batch; ++i) {
    const std::size_t at = first + i * block_size;
    if (at < index.size() && narrow_ids != nullptr) narrow_ids[at] = ids[i];
    if (at < index.size() && places != nullptr) places[at] = static_cast<Place>(at);
  }
}

/// A binary search for each offset, which no hub and no gap in the ids can slow down.
__global__ void __launch_bounds__(block_size)
    find_offsets(const unsigned* sorted_ids, std::size_t items, mutable_index_view offsets) {
  const std::size_t segment = gpu::thread_index();
  if (segment >= offsets.size()) return;
  std::size_t begin = segment + 1 == offsets.size() ? items : 0;
  for (std::size_t end = items; begin < end;) {
    const std::size_t middle = (begin + end) / 2;
    if (sorted_ids[middle] < segment)
      begin = middle + 1;
    else
      end = middle;
  }
  store(offsets, segment, begin);
}

/// Sorts `payload` by id, or where that is null, the items' places. Returns the sorted ids.
template <class Word>
gpu::stream_memory sort_by_id(cudaStream_t stream, index_view index, const Word* payload,
                              Word* sorted, mutable_index_view offsets) {
  const std::size_t items = index.size();
  expect_scratch_on_gpu(stream, 2 * items * (sizeof(unsigned) + sizeof(Word)));
  gpu::stream_memory sorted_ids(items * sizeof(unsigned), stream);
  if (items > 0) {
    const gpu::stream_memory narrow_ids(index.is_wide() ? items * sizeof(unsigned) : 0, stream);
    const gpu::stream_memory places(payload == nullptr ? items * sizeof(Word) : 0, stream);
    if (index.is_wide() || payload == nullptr)
      gpu::check(gpu::launch(make_pairs<Word>, divide_up(items, 4), stream, index,
                             narrow_ids.as<unsigned>(), places.as<Word>()),
                 "sort ids");
    const auto* ids =
        index.is_wide() ? narrow_ids.as<unsigned>() : static_cast<const unsigned*>(index.data());
    const int bits = greater<int>(std::bit_width(offsets.size() - 2), 1);
    std::size_t bytes = 0;
    const auto sort = [&](void* scratch) {
      gpu::check(cub::DeviceRadixSort::SortPairs(scratch, bytes, ids, sorted_ids.as<unsigned>(),
                                                 payload != nullptr ? payload : places.as<Word>(),
                                                 sorted, items, 0, bits, stream),
                 "sort ids");
    };
    sort(nullptr);
    sort(gpu::stream_memory(bytes, stream).as<void>());
  }
  gpu::check(
      gpu::launch(find_offsets, offsets.size(), stream, sorted_ids.as<unsigned>(), items, offsets),
      "find offsets");
  return sorted_ids;
}

/// Level 0 is the sorted items, and each later level has a total for each whole run of the one
/// before. A whole run covers exactly one multiple of 256, and that gives its place on the next.
template <class Fold>
struct run_levels {
  using total = typename Fold::total;

  /// What a segment has on one level.
  struct stretch {
    __device__ stretch above() const {
      return {divide_up(begin, scatter_run), count / scatter_run};
    }

    std::size_t begin, count;
  };

  TWINFOLD_HOST_DEVICE std::size_t size_of(unsigned level) const {
    return divide_up(items, std::size_t{1} << (scatter_run_bits * level));
  }

  TWINFOLD_HOST_DEVICE std::size_t start_of(unsigned level) const {
    std::size_t start = 0;
    for (unsigned below = 1; below < level; ++below) start += size_of(below);
    return start;
  }

  __device__ stretch stretch_of(index_t segment, unsigned level) const {
    const index_t begin = load(offsets, segment);
    stretch own{static_cast<std::size_t>(begin),
                static_cast<std::size_t>(greater<index_t>(load(offsets, segment + 1) - begin, 0))};
    for (; level > 0; --level) own = own.above();
    return own;
  }

  __device__ total fold_run(unsigned level, std::size_t begin, unsigned count) const {
    total sum = -total{0};
    const auto add_all = [&](auto term_at) {
#pragma unroll 8
      for (unsigned i = 0; i < count; ++i) sum += term_at(begin + i);
    };
    if (level > 0)
      add_all([own = totals + start_of(level)](std::size_t at) { return own[at]; });
    else if constexpr (sizeof(typename Fold::item) == 2)
      add_all([&](std::size_t at) { return fold.widen(values[source.row_of(at)]); });
    else
      add_all([&](std::size_t at) { return values[at]; });
    return sum;
  }

  Fold fold;
  const typename Fold::item* values;
  row_source<typename Fold::item> source;  ///< Floats of 16 bits are not sorted, but looked up.
  std::size_t items;
  const unsigned* sorted_ids;
  index_view offsets;
  total* totals = nullptr;
};

template <class Fold>
__global__ void __launch_bounds__(block_size)
    sum_whole_runs(const __grid_constant__ run_levels<Fold> levels, unsigned level) {
  const std::size_t place = gpu::thread_index();
  if (place >= levels.size_of(level)) return;
  const index_t segment = lesser<index_t>(levels.sorted_ids[place << (scatter_run_bits * level)],
                                          levels.offsets.size() - 2);
  const auto below = levels.stretch_of(segment, level - 1);
  const std::size_t rank = place - below.above().begin;
  if (rank < below.above().count)
    levels.totals[levels.start_of(level) + place] =
        levels.fold_run(level - 1, below.begin + rank * scatter_run, scatter_run);
}

template <class Fold>
__global__ void __launch_bounds__(block_size)
    sum_rests(const __grid_constant__ run_levels<Fold> levels, typename Fold::result* results,
              typename Fold::result if_empty) {
  const auto segment = static_cast<index_t>(gpu::thread_index());
  if (segment + 1 >= levels.offsets.size()) return;
  const std::size_t count = levels.stretch_of(segment, 0).count;
  auto sum = -typename Fold::total{0};
  for (unsigned level = highest_set_bit(count | 1) / scatter_run_bits + 1; level-- > 0;) {
    const auto own = levels.stretch_of(segment, level);
    const unsigned rest = own.count % scatter_run;
    sum += levels.fold_run(level, own.begin + own.count - rest, rest);
  }
  results[segment] = count == 0 ? if_empty : levels.fold.finish(sum, count);
}

template <class Fold>
void sum_sorted(cudaStream_t stream, const Fold& fold, const fold_request& request,
                const unsigned* sorted_ids) {
  using item = typename Fold::item;
  run_levels<Fold> levels{fold,
                          request.items.values.as<item>().data,
                          source_of<item>(request.items),
                          request.items.count(),
                          sorted_ids,
                          request.offsets};
  const unsigned top = highest_set_bit(levels.items | 1) / scatter_run_bits;
  const gpu::stream_memory totals(levels.start_of(top + 1) * sizeof(typename Fold::total), stream);
  levels.totals = totals.as<typename Fold::total>();
  for (unsigned level = 1; level <= top; ++level)
    gpu::check(gpu::launch(sum_whole_runs<Fold>, levels.size_of(level), stream, levels, level),
               "sum runs");
  gpu::check(gpu::launch(sum_rests<Fold>, request.results.rows, stream, levels,
                         request.results.as<item>().data, given_or_identity(fold, request.given)),
             "sum runs");
}

template <class Word>
void scatter_words(cudaStream_t stream, const scatter_request& request) {
  const std::size_t items = request.values.rows;
  const bool sorts_values = request.values.element_size == sizeof(Word);
  const gpu::stream_memory sorted(items * sizeof(Word), stream);
  const gpu::stream_memory starts((request.results.rows + 1) * sizeof(index_t), stream);
  const mutable_index_view offsets(starts.as<index_t>(), request.results.rows + 1);
  const gpu::stream_memory sorted_ids =
      sort_by_id(stream, request.index, sorts_values ? request.values.as<Word>().data : nullptr,
                 sorted.as<Word>(), offsets);

  fold_request folding{
      {request.values}, offsets, request.results, request.operation, request.given};
  if (sorts_values)
    folding.items.values.data = sorted.as<Word>();
  else
    folding.items.indices = index_view(sorted.as<Word>(), items);
  with_basic_fold(request.values.type, request.operation, items, [&]<class Fold>(const Fold& fold) {
    if constexpr (Fold::any_order)
      reduce_numbers_on_gpu(stream, folding);
    else
      sum_sorted(stream, fold, folding, sorted_ids.as<unsigned>());
  });
}

}  // namespace

void sort_by_segment_on_gpu(gpu_stream stream, index_view index, mutable_index_view order,
                            mutable_index_view offsets) {
  if (order.is_wide())
    sort_by_id<word>(stream, index, nullptr, static_cast<word*>(order.data()), offsets);
  else
    sort_by_id<unsigned>(stream, index, nullptr, static_cast<unsigned*>(order.data()), offsets);
}

void scatter_items_on_gpu(gpu_stream stream, const scatter_request& request) {
  const std::size_t size = request.values.element_size;
  if (size == 8 || (size == 2 && request.values.rows >> 32 != 0))
    return scatter_words<word>(stream, request);
  scatter_words<unsigned>(stream, request);
}

}  // namespace twinfold::detail::segmented
