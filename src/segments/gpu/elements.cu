// Passes over the elements of rows, each of which knows its segment. Threads side by side take
// neighbouring columns and rows, and read a batch before they use any of it.
#include <bit>

#include "segments/element_steps.hpp"
#include "segments/gpu_calls.hpp"
#include "twinfold/segments/detail/owners.cuh"

namespace twinfold::detail::segmented {
namespace {

template <class Step>
__global__ void __launch_bounds__(block_size) visit_results(const Step step, std::size_t count) {
  if (gpu::thread_index() < count) step(gpu::thread_index());
}

template <class Step>
void launch_for_results(cudaStream_t stream, output_array results, const Step& step) {
  const std::size_t count = results.rows * results.width;
  gpu::check(gpu::launch(visit_results<Step>, count, stream, step, count), "start a kernel");
}

/// Calls visitor.use(segment, row, column, visitor.read(row, column)) for each of a row's `width`.
/// A row longer than a tile's bytes is shared along the grid's second axis.
template <class Visitor>
__global__ void __launch_bounds__(block_size)
    visit_elements(const __grid_constant__ offset_marker marker,
                   const __grid_constant__ Visitor visitor, std::size_t width,
                   unsigned columns_per_block) {
  using loaded_type = decltype(visitor.read(0, 0));
  constexpr unsigned batch = sizeof(loaded_type) <= 8 ? 8 : sizeof(loaded_type) <= 16 ? 4 : 2;
  __shared__ owner_marks marks;
  const piece part = marker.mark(marks);
  if (part.is_idle()) return;
  marks.spread_in_place(part.end);

  const std::size_t skipped = std::size_t{blockIdx.y} * columns_per_block;
  const auto columns =
      static_cast<unsigned>(lesser<std::size_t>(width - skipped, columns_per_block));
  const unsigned rows_per_turn = block_size / columns;
  const unsigned columns_per_turn = block_size % columns;
  const auto advance = [&](unsigned& row, unsigned& column) {
    column += columns_per_turn;
    row += rows_per_turn + (column >= columns ? 1 : 0);
    column -= column >= columns ? columns : 0;
  };
  unsigned row = part.begin + threadIdx.x / columns;
  unsigned column = threadIdx.x % columns;
  while (row < part.end) {
    loaded_type loaded[batch];
    unsigned read_row = row, read_column = column;
#pragma unroll
    for (unsigned i = 0; i < batch; ++i, advance(read_row, read_column))
      if (read_row < part.end)
        loaded[i] = visitor.read(part.base + read_row, skipped + read_column);
#pragma unroll
    for (unsigned i = 0; i < batch; ++i, advance(row, column))
      if (row < part.end)
        visitor.use(part.first + marks[row], part.base + row, skipped + column, loaded[i]);
  }
}

template <class Visitor>
void launch_for_elements(cudaStream_t stream, index_view offsets, std::size_t rows,
                         std::size_t width, const Visitor& visitor) {
  constexpr std::size_t elements_per_tile = 1 << owner_tile_bits;
  constexpr std::size_t most_blocks_across = 65535;
  const unsigned tile_bits = std::bit_width(greater<std::size_t>(elements_per_tile / width, 1)) - 1;
  const std::size_t columns_per_block =
      greater(elements_per_tile, divide_up(width, most_blocks_across));
  with_offset_marker(offsets, rows, tile_bits, stream, [&](const offset_marker& marker) {
    const dim3 blocks(marker.tiles.pieces(), divide_up(width, columns_per_block));
    visit_elements<<<blocks, block_size, 0, stream>>>(marker, visitor, width, columns_per_block);
    gpu::check(cudaGetLastError(), "start a kernel");
  });
}

/// Its columns are packets of `Count`.
template <class Step, unsigned Count>
struct softmax_visitor {
  using items = packet<typename Step::item, Count>;
  using summaries = packet<typename Step::summary, Count>;
  struct inputs {
    items of[Step::reads_gradient ? 2 : 1];
  };

  __device__ inputs read(index_t row, std::size_t column) const {
    inputs loaded;
    loaded.of[0] = reinterpret_cast<const items*>(call.values)[row * width + column];
    if constexpr (Step::reads_gradient)
      loaded.of[1] = reinterpret_cast<const items*>(call.gradient)[row * width + column];
    return loaded;
  }

  __device__ void use(index_t segment, index_t row, std::size_t column,
                      const inputs& loaded) const {
    const auto own = reinterpret_cast<const summaries*>(call.summaries)[segment * width + column];
    items results;
#pragma unroll
    for (unsigned i = 0; i < Count; ++i)
      results[i] = call.step(loaded.of[0][i], loaded.of[Step::reads_gradient][i], own[i]);
    reinterpret_cast<items*>(call.results)[row * width + column] = results;
  }

  softmax_call<Step> call;
  std::size_t width = call.width / Count;
};

/// For single items in aligned arrays, where a packet holds neighbouring items. Its loads need only
/// the tile's number, so they are under way before the offsets are looked at.
template <class Step, unsigned Count>
__global__ void __launch_bounds__(block_size)
    finish_softmax_items(const __grid_constant__ offset_marker marker,
                         const __grid_constant__ softmax_call<Step> call) {
  using items = packet<typename Step::item, Count>;
  constexpr unsigned packets = items_per_thread / Count;
  __shared__ owner_marks marks;
  const index_t base = marker.tiles.tile_of(blockIdx.x) << owner_tile_bits;
  const auto read = [&](const typename Step::item* from, items(&loaded)[packets]) {
#pragma unroll
    for (unsigned p = 0; p < packets; ++p) {
      const index_t at = base + owner_marks::place<Count>(p);
      if (at + Count <= marker.tiles.items) {
        loaded[p] = *reinterpret_cast<const items*>(from + at);
        continue;
      }
#pragma unroll
      for (unsigned i = 0; i < Count; ++i)
        loaded[p][i] = from[lesser(at + i, marker.tiles.items - 1)];
    }
  };
  items values[packets], gradient[packets] = {};
  read(call.values, values);
  if constexpr (Step::reads_gradient) read(call.gradient, gradient);
  prefetch_segments(marker.tiles, call.summaries, sizeof(typename Step::summary));
  const piece part = marker.mark(marks);
  if (part.is_idle()) return;

  unsigned owners[packets][Count];
  marks.spread(owners);
  const auto* summaries = call.summaries + part.first;
#pragma unroll
  for (unsigned p = 0; p < packets; ++p)
#pragma unroll
    for (unsigned i = 0; i < Count; ++i)
      values[p][i] = call.step(values[p][i], gradient[p][i], summaries[owners[p][i]]);
  store_packets(values, call.results + base, owner_marks::place<Count>(0), part.begin, part.end);
}

template <class Bits>
struct search_visitor {
  __device__ Bits read(index_t row, std::size_t column) const {
    return call.values[call.source.row_of(row) * call.width + column];
  }

  /// A result is read first, so that the matches of one long segment do not queue to write it.
  __device__ void use(index_t segment, index_t row, std::size_t column, Bits item) const {
    const std::size_t at = segment * call.width + column;
    if (!call.matches(item, at)) return;
    if (call.extremes == nullptr) {
      auto& flag = static_cast<std::uint8_t*>(call.results)[at];
      if (flag != call.is_any) flag = call.is_any;
    } else {
      auto* first = static_cast<unsigned long long*>(call.results) + at;
      if (row < __ldcg(first)) atomicMin(first, row);
    }
  }

  search_call<Bits> call;
};

}  // namespace

void search_on_gpu(gpu_stream stream, const fold_request& request, const void* extremes) {
  launch_for_results(stream, request.results, search_start(request));
  with_search_call(request, extremes, [&]<class Bits>(const search_call<Bits>& call) {
    launch_for_elements(stream, request.offsets, request.items.count(), call.width,
                        search_visitor<Bits>{call});
  });
}

void finish_logsumexp_on_gpu(gpu_stream stream, const fold_request& request, const void* exp_sums) {
  with_float_format(request.results.type, [&](auto format) {
    launch_for_results(stream, request.results, logsumexp_step(format, request, exp_sums));
  });
}

void finish_softmax_on_gpu(gpu_stream stream, const softmax_request& request) {
  with_softmax_call(request, [&]<class Step>(const softmax_call<Step>& call) {
    const auto launch = [&](const auto& visitor) {
      launch_for_elements(stream, request.offsets, request.values.rows, visitor.width, visitor);
    };
    constexpr unsigned count = sizeof(typename Step::item) == 8 ? 2 : 4;
    using items = packet<typename Step::item, count>;
    const bool is_aligned = items::can_start_at(call.values) &&
                            items::can_start_at(call.gradient) && items::can_start_at(call.results);
    if (is_aligned && call.width % count == 0) return launch(softmax_visitor<Step, count>{call});
    if (!is_aligned || call.width > 1) return launch(softmax_visitor<Step, 1>{call});
    with_offset_marker(request.offsets, request.values.rows, owner_tile_bits, stream,
                       [&](const offset_marker& marker) {
                         launch_blocks(finish_softmax_items<Step, count>, marker.tiles.pieces(),
                                       stream, marker, call);
                       });
  });
}

}  // namespace twinfold::detail::segmented
