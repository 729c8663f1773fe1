// Writes something of each item's segment. The owners of a tile's items end up in registers, laid
// out so that a warp's stores are 16 bytes to a lane and side by side.
#include <bit>

#include "segments/gpu/bundles.cuh"
#include "segments/gpu/row_words.cuh"
#include "segments/gpu_calls.hpp"

namespace twinfold::detail::segmented {
namespace {

/// A block writes about this much, where an item is a row.
constexpr std::size_t row_tile_bytes = 64 << 10;

constexpr unsigned bundles_per_warp = 2;
constexpr unsigned totals_per_thread = 8;

/// Waits for no other block, so it runs at the pace of memory. Clears `zeroed` on the way.
__global__ void __launch_bounds__(block_size)
    total_bundles(index_view sizes, word* totals, word* zeroed, std::size_t zeroed_words) {
  if (gpu::thread_index() < zeroed_words) zeroed[gpu::thread_index()] = 0;
  const std::size_t first = gpu::thread_index() / warp_size * bundles_per_warp;
  word own[bundles_per_warp] = {};
  const auto add_up = [&](const auto* all) {
#pragma unroll
    for (unsigned i = 0; i < bundles_per_warp * sizes_per_lane; ++i) {
      const std::size_t at = (first << bundle_bits) + i * warp_size + lane();
      own[i / sizes_per_lane] += at < sizes.size() ? all[at] : 0;
    }
  };
  if (sizes.is_wide())
    add_up(static_cast<const word*>(sizes.data()));
  else
    add_up(static_cast<const unsigned*>(sizes.data()));
#pragma unroll
  for (unsigned i = 0; i < bundles_per_warp; ++i) {
    const word total = sum_lanes(own[i]);
    if (lane() == 0 && (first + i) << bundle_bits < sizes.size()) totals[first + i] = total;
  }
}

/// Turns the totals that follow offsets[0] into offsets.
__global__ void __launch_bounds__(block_size)
    offset_bundles(word* offsets, std::size_t bundles,
                   const __grid_constant__ carry_tree<word> tree) {
  __shared__ word by_warp[warps];
  const std::size_t first = gpu::thread_index() * totals_per_thread;
  word own[totals_per_thread], total = 0;
#pragma unroll
  for (unsigned i = 0; i < totals_per_thread; ++i)
    own[i] = total += first + i < bundles ? offsets[first + i + 1] : 0;
  word before = scan_lanes(counting<word>{}, total) - total;
  if (lane() == warp_size - 1) by_warp[warp()] = before + total;
  __syncthreads();
  for (unsigned earlier = 0; earlier < warp(); ++earlier) before += by_warp[earlier];
  if (threadIdx.x == block_size - 1) tree.publish(blockIdx.x, before + total);
  before += tree.look_back(counting<word>{},
                           {.tile = blockIdx.x, .first_tile = 0, .passes_through = true})
                .value;
#pragma unroll
  for (unsigned i = 0; i < totals_per_thread; ++i)
    if (first + i < bundles) offsets[first + i + 1] = before + own[i];
  if (first == 0) offsets[0] = 0;
}

/// The offset of every bundle of some sizes, made on a stream.
class bundle_offsets {
 public:
  bundle_offsets(index_view sizes, cudaStream_t stream)
      : bundles_(divide_up(sizes.size(), bundle_size)),
        blocks_(divide_up(bundles_, totals_per_thread * block_size)),
        memory_((bundles_ + 1 + carry_tree<word>::words_for(blocks_)) * sizeof(word), stream) {
    word* const offsets = memory_.as<word>();
    word* const nodes = offsets + bundles_ + 1;
    launch_blocks(total_bundles, divide_up(bundles_, bundles_per_warp * warps), stream, sizes,
                  offsets + 1, nodes, carry_tree<word>::words_for(blocks_));
    launch_blocks(offset_bundles, blocks_, stream, offsets, bundles_,
                  carry_tree<word>(nodes, blocks_));
  }

  index_view view() const { return {memory_.as<index_t>(), bundles_ + 1}; }

 private:
  std::size_t bundles_;
  std::size_t blocks_;
  gpu::stream_memory memory_;
};

/// Calls launch(marker) with the sizes made ready on the stream.
void with_size_marker(index_view sizes, std::size_t items, unsigned tile_bits, cudaStream_t stream,
                      auto&& launch) {
  const std::size_t bundles = divide_up(sizes.size(), bundle_size);
  tiling tiles({static_cast<index_t*>(nullptr), bundles + 1}, items, tile_bits,
               owner_chunk_bits - bundle_bits);
  if (is_small(tiles)) return launch(size_marker{sizes, tiles});
  const bundle_offsets offsets(sizes, stream);
  tiles.offsets = offsets.view();
  launch(size_marker{sizes, gpu_pieces(tiles, stream).tiles()});
}

/// A warp for each bundle.
__global__ void __launch_bounds__(block_size)
    write_offsets(index_view sizes, index_view bundles, mutable_index_view offsets) {
  const auto bundle = static_cast<index_t>(gpu::thread_index() / warp_size);
  if (bundle + 1 >= bundles.size()) return;
  const lane_sizes own(sizes, bundle);
  word offset = load(bundles, bundle) + own.start<word>();
  const std::size_t first = gpu::thread_index() * sizes_per_lane;
  if (first == 0) store(offsets, 0, 0);
#pragma unroll
  for (unsigned i = 0; i < sizes_per_lane; ++i)
    if (first + i < sizes.size()) store(offsets, first + i + 1, offset += own.sizes[i]);
}

/// A source gives the item of a segment, and `from` numbers the segments from another one.
template <class Id>
struct segment_number {
  using type = Id;

  __device__ void prefetch(const tiling&) const {}
  __device__ segment_number from(index_t segment) const { return {static_cast<Id>(segment)}; }
  __device__ Id operator[](unsigned segment) const { return first + segment; }

  Id first = 0;
};

template <class Word>
struct segment_value {
  using type = Word;

  __device__ void prefetch(const tiling& bundles) const {
    prefetch_segments(bundles, values, sizeof(Word) * bundle_size);
  }
  __device__ segment_value from(index_t segment) const {
    const Word* moved = values + segment;
    asm("" : "+l"(moved));  // Or the compiler adds `segment` again for each item.
    return {moved};
  }
  __device__ Word operator[](unsigned segment) const { return __ldg(values + segment); }

  const Word* values;
};

/// The most blocks to a multiprocessor whose registers do not spill.
template <class Item>
constexpr unsigned writing_blocks = lesser(resident_blocks<Item>, sizeof(Item) <= 4 ? 6u : 5u);

template <class Marker, class Source>
__global__ void __launch_bounds__(block_size, writing_blocks<typename Source::type>)
    write_items(const __grid_constant__ Marker marker, const Source source,
                typename Source::type* items) {
  using item = typename Source::type;
  constexpr unsigned count = lesser<unsigned>(16 / sizeof(item), 4);
  __shared__ owner_marks marks;
  source.prefetch(marker.tiles);
  const piece part = marker.mark(marks);
  if (part.is_idle()) return;

  unsigned owners[items_per_thread / count][count];
  marks.spread(owners);

  const Source own = source.from(part.first);
  packet<item, count> packets[items_per_thread / count];
#pragma unroll
  for (unsigned i = 0; i < items_per_thread; ++i)
    packets[i / count][i % count] = own[owners[i / count][i % count]];
  store_packets(packets, items + part.base, owner_marks::place<count>(0), part.begin, part.end);
}

/// Rows of `width` words. A row longer than a tile's bytes is shared along the grid's second axis.
template <class Word>
__global__ void __launch_bounds__(block_size)
    write_rows(const __grid_constant__ size_marker marker, const Word* __restrict__ values,
               std::size_t width, unsigned words_per_block, Word* __restrict__ rows) {
  __shared__ owner_marks marks;
  const piece part = marker.mark(marks);
  if (part.is_idle()) return;
  marks.spread_in_place(part.end);

  const std::size_t skipped = std::size_t{blockIdx.y} * words_per_block;
  const auto columns = static_cast<unsigned>(lesser<std::size_t>(width - skipped, words_per_block));
  values += part.first * width + skipped;
  rows += part.base * width + skipped;
  constexpr unsigned batch = 4;
  const unsigned rows_per_turn = block_size / columns;
  const unsigned columns_per_turn = block_size % columns;
  unsigned row = part.begin + threadIdx.x / columns;
  unsigned column = threadIdx.x % columns;
  while (row < part.end) {
    Word loaded[batch];
    Word* to[batch];
#pragma unroll
    for (unsigned i = 0; i < batch; ++i) {
      to[i] = row < part.end ? rows + row * width + column : nullptr;
      if (to[i] != nullptr) loaded[i] = values[marks[row] * width + column];
      column += columns_per_turn;
      row += rows_per_turn + (column >= columns ? 1 : 0);
      column -= column >= columns ? columns : 0;
    }
#pragma unroll
    for (unsigned i = 0; i < batch; ++i)
      if (to[i] != nullptr) *to[i] = loaded[i];
  }
}

template <class Marker, class Source>
void launch_items(const Marker& marker, Source source, void* items, cudaStream_t stream) {
  launch_blocks(write_items<Marker, Source>, marker.tiles.pieces(), stream, marker, source,
                static_cast<typename Source::type*>(items));
}

void launch_ids(const auto& marker, mutable_index_view ids, cudaStream_t stream) {
  if (ids.is_wide())
    launch_items(marker, segment_number<word>{}, ids.data(), stream);
  else
    launch_items(marker, segment_number<unsigned>{}, ids.data(), stream);
}

template <class Word>
void repeat_words(cudaStream_t stream, input_array values, index_view counts,
                  output_array repeated) {
  const Word* from = values.as<Word>().data;
  const std::size_t width = values.row_bytes() / sizeof(Word);
  if (width == 1)
    return with_size_marker(
        counts, repeated.rows, owner_tile_bits, stream, [&](const size_marker& marker) {
          launch_items(marker, segment_value<Word>{from}, repeated.data, stream);
        });

  constexpr std::size_t most_blocks_across = 65535;
  const std::size_t rows_per_tile = greater<std::size_t>(row_tile_bytes / values.row_bytes(), 1);
  const unsigned tile_bits = lesser<unsigned>(std::bit_width(rows_per_tile) - 1, owner_tile_bits);
  const std::size_t words_per_block =
      greater(row_tile_bytes / sizeof(Word), divide_up(width, most_blocks_across));
  with_size_marker(counts, repeated.rows, tile_bits, stream, [&](const size_marker& marker) {
    const dim3 blocks(marker.tiles.pieces(), divide_up(width, words_per_block));
    write_rows<<<blocks, block_size, 0, stream>>>(marker, from, width, words_per_block,
                                                  repeated.as<Word>().data);
    gpu::check(cudaGetLastError(), "repeat rows");
  });
}

}  // namespace

void offsets_on_gpu(gpu_stream stream, index_view sizes, mutable_index_view offsets) {
  if (sizes.size() == 0)
    return gpu::check(cudaMemsetAsync(offsets.data(), 0, offsets.is_wide() ? 8 : 4, stream),
                      "clear memory");
  const bundle_offsets bundles(sizes, stream);
  gpu::check(gpu::launch(write_offsets, divide_up(sizes.size(), sizes_per_lane), stream, sizes,
                         bundles.view(), offsets),
             "add up sizes");
}

void ids_from_sizes_on_gpu(gpu_stream stream, index_view sizes, mutable_index_view ids) {
  with_size_marker(sizes, ids.size(), owner_tile_bits, stream,
                   [&](const size_marker& marker) { launch_ids(marker, ids, stream); });
}

void ids_from_offsets_on_gpu(gpu_stream stream, index_view offsets, mutable_index_view ids) {
  with_offset_marker(offsets, ids.size(), owner_tile_bits, stream,
                     [&](const offset_marker& marker) { launch_ids(marker, ids, stream); });
}

void repeat_on_gpu(gpu_stream stream, input_array values, index_view counts,
                   output_array repeated) {
  with_row_word(values, repeated,
                [&]<class Word>(Word) { repeat_words<Word>(stream, values, counts, repeated); });
}

}  // namespace twinfold::detail::segmented
