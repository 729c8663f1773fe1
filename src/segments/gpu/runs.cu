// A head is the first item of a run. A tile is 32 lines of one packet for each lane, so ballots
// find the heads near an item in its line, and one more ballot over the lines finds those in the
// tile.
#include <span>

#include "core/gpu/runtime.hpp"
#include "segments/gpu_calls.hpp"
#include "twinfold/segments/detail/carry_tree.cuh"
#include "twinfold/segments/detail/gpu_pieces.cuh"
#include "twinfold/segments/scan.hpp"

namespace twinfold::detail::segmented {
namespace {

constexpr unsigned lines_per_warp = warp_size / warps;
constexpr index_t most_items_to_look_through = 1 << 18;

template <unsigned Count>
struct run_tile {
  static constexpr unsigned line = Count * warp_size;
  static constexpr unsigned size = line * warp_size;

  __device__ static unsigned line_number(unsigned turn) { return warp() * lines_per_warp + turn; }
  __device__ static unsigned place(unsigned turn) {
    return line_number(turn) * line + lane() * Count;
  }

  __device__ run_tile(index_t tile, index_t items)
      : base(tile * size), used(static_cast<unsigned>(lesser<index_t>(items - base, size))) {}

  /// A bit for each head in each of this thread's packets.
  template <class T>
  __device__ void find_heads(const T* values, unsigned (&heads)[lines_per_warp]) const {
    values += base;
    if (used < size || base == 0 || !packet<T, Count>::can_start_at(values)) {
#pragma unroll
      for (unsigned turn = 0; turn < lines_per_warp; ++turn) {
        heads[turn] = 0;
#pragma unroll
        for (unsigned i = 0; i < Count; ++i) {
          const int at = place(turn) + i;
          const bool is_head = at < used && (base + at == 0 || values[at] != values[at - 1]);
          heads[turn] |= is_head ? 1 << i : 0;
        }
      }
      return;
    }
    packet<T, Count> items[lines_per_warp];
#pragma unroll
    for (unsigned turn = 0; turn < lines_per_warp; ++turn)
      items[turn] = *reinterpret_cast<const packet<T, Count>*>(values + place(turn));
    T wrapped = values[static_cast<int>(warp() * lines_per_warp * line) - 1];
#pragma unroll
    for (unsigned turn = 0; turn < lines_per_warp; ++turn) {
      const T left = from_lane(items[turn][Count - 1], lane() - 1);
      heads[turn] = items[turn][0] != (lane() == 0 ? wrapped : left) ? 1 : 0;
      wrapped = left;
#pragma unroll
      for (unsigned i = 1; i < Count; ++i)
        heads[turn] |= items[turn][i] != items[turn][i - 1] ? 1 << i : 0;
    }
  }

  index_t base;
  unsigned used;
};

/// What run_counts keeps for each tile, in one array so that one scan for maxima serves both ways:
/// the last head up to its end, and in reverse order and negated, the first head from its start on.
struct outer_heads {
  __device__ index_t& last_through(index_t tile) const { return both[tile]; }
  __device__ index_t& minus_first_from(index_t tile) const { return both[2 * tiles - 1 - tile]; }
  TWINFOLD_HOST_DEVICE index_t* offsets() const { return both + 2 * tiles; }

  index_t* both;
  index_t tiles;
  index_t items;
};

/// Writes the counts of the two runs that reach a tile's ends. Each of `threads` threads takes a
/// share.
template <class Count, unsigned Width>
__device__ void write_outer_runs(const run_tile<Width>& tile, unsigned thread, unsigned threads,
                                 index_t before, index_t first, index_t last, index_t after,
                                 Count* counts) {
  const auto fill = [&](index_t begin, index_t end) {
    packet<Count, Width> same;
#pragma unroll
    for (Count& count : same.items) count = static_cast<Count>(end - begin);
    const auto from = static_cast<unsigned>(greater<index_t>(begin - tile.base, 0));
    const auto to = static_cast<unsigned>(lesser<index_t>(end - tile.base, tile.used));
    for (unsigned at = from - from % tile.line + thread * Width; at < to; at += threads * Width)
      same.store(counts + tile.base, at, from, to);
  };
  fill(before, first);
  if (last >= tile.base) fill(last, after);
}

/// How far a tile's first and last values reach beyond it. Half of the warps look each way, each at
/// stretches of its own until it meets another value. All threads of the block must call.
template <class T, unsigned Width>
__device__ void look_outward(const T* values, int items, const run_tile<Width>& tile,
                             int (&reach)[warps]) {
  constexpr int batch = 16;
  const bool is_left = warp() < warps / 2;
  const int edge = static_cast<int>(tile.base) + (is_left ? 0 : tile.used - 1);
  const int room = is_left ? edge : items - 1 - edge;
  const T value = values[edge];
  int found = room;
  for (int from = warp() % (warps / 2) * batch * warp_size; from < room;
       from += warps / 2 * batch * warp_size) {
#pragma unroll
    for (int i = batch - 1; i >= 0; --i) {
      const int distance = lesser<int>(from + i * warp_size + lane(), room - 1);
      if (values[is_left ? edge - 1 - distance : edge + 1 + distance] != value) found = distance;
    }
    if (__any_sync(all_lanes, found < room)) break;
  }
#pragma unroll
  for (unsigned distance = 1; distance < warp_size; distance *= 2)
    found = lesser(found, __shfl_xor_sync(all_lanes, found, distance));
  if (lane() == 0) reach[warp()] = found;
}

/// Writes the counts of the runs between a tile's first and last heads, and notes those two in
/// `outer`. A small input has no array there: each block looks outward, and writes the rest too.
template <class T, class Count, unsigned Width>
__global__ void __launch_bounds__(block_size)
    count_inner_runs(const T* __restrict__ values, Count* __restrict__ counts,
                     const outer_heads outer) {
  __shared__ int reach[warps];
  using tile_type = run_tile<Width>;
  __shared__ int first_in_line[warp_size], last_in_line[warp_size];
  const tile_type tile(blockIdx.x, outer.items);
  unsigned heads[lines_per_warp];
  tile.find_heads(values, heads);
  if (outer.both == nullptr) look_outward(values, static_cast<int>(outer.items), tile, reach);

  unsigned lanes_with_head[lines_per_warp];
  const auto own_first = [&](unsigned turn) {
    return int(tile.place(turn)) + lowest_bit(heads[turn]);
  };
  const auto own_last = [&](unsigned turn) {
    return int(tile.place(turn)) + highest_bit(heads[turn]);
  };
#pragma unroll
  for (unsigned turn = 0; turn < lines_per_warp; ++turn) {
    const unsigned lanes = lanes_with_head[turn] = __ballot_sync(all_lanes, heads[turn] != 0);
    if (lane() == greater(lowest_bit(lanes), 0))
      first_in_line[tile.line_number(turn)] = lanes != 0 ? own_first(turn) : -1;
    if (lane() == greater(highest_bit(lanes), 0))
      last_in_line[tile.line_number(turn)] = own_last(turn);
  }
  __syncthreads();
  const unsigned lines_with_head = __ballot_sync(all_lanes, first_in_line[lane()] >= 0);
  const auto first_of = [&](unsigned lines) { return first_in_line[lowest_bit(lines) & 31]; };
  const auto last_of = [&](unsigned lines) { return last_in_line[highest_bit(lines) & 31]; };
  const int first = first_of(lines_with_head);
  const int last = last_of(lines_with_head);

  if (lines_with_head != 0) {
#pragma unroll
    for (unsigned turn = 0; turn < lines_per_warp; ++turn) {
      const unsigned left = lanes_with_head[turn] & bits_below(lane());
      const unsigned right = lanes_with_head[turn] & bits_above(lane());
      int begin = from_lane(own_last(turn), highest_bit(left));
      int end = from_lane(own_first(turn), lowest_bit(right));
      if (left == 0) begin = last_of(lines_with_head & bits_below(tile.line_number(turn)));
      if (right == 0) end = first_of(lines_with_head & bits_above(tile.line_number(turn)));
      const int at = tile.place(turn);
      int begins[Width];
      packet<Count, Width> lengths;
#pragma unroll
      for (int i = 0; i < Width; ++i)
        begins[i] = begin = (heads[turn] >> i & 1) != 0 ? at + i : begin;
#pragma unroll
      for (int i = Width - 1; i >= 0; --i) {
        lengths[i] = static_cast<unsigned>(end - begins[i]);
        if ((heads[turn] >> i & 1) != 0) end = at + i;
      }
      // A packet is written whole, and what it holds of an outer run is put right later.
      if (at + int{Width} > first && at < last) lengths.store(counts + tile.base, at, 0, tile.used);
    }
  }

  const index_t first_head = lines_with_head != 0 ? tile.base + first : outer.items;
  const index_t last_head = lines_with_head != 0 ? tile.base + last : 0;
  if (outer.both != nullptr) {
    if (gpu::thread_index() < 3) outer.offsets()[threadIdx.x] = threadIdx.x * outer.tiles;
    if (threadIdx.x != 0) return;
    outer.last_through(blockIdx.x) = last_head;
    outer.minus_first_from(blockIdx.x) = -first_head;
    return;
  }
  __syncthreads();
  const auto least = [](const int* four) {
    return lesser(lesser(four[0], four[1]), lesser(four[2], four[3]));
  };
  const index_t after = tile.base + tile.used + least(reach + warps / 2);
  write_outer_runs(tile, threadIdx.x, block_size, tile.base - least(reach),
                   lesser(first_head, after), last_head, after, counts);
}

/// A warp for each tile, once `outer` has been scanned.
template <class Count, unsigned Width>
__global__ void __launch_bounds__(block_size)
    count_outer_runs(Count* counts, const outer_heads outer) {
  const auto index = static_cast<index_t>(gpu::thread_index() / warp_size);
  if (index >= outer.tiles) return;
  write_outer_runs(run_tile<Width>(index, outer.items), lane(), warp_size,
                   index > 0 ? outer.last_through(index - 1) : 0, -outer.minus_first_from(index),
                   outer.last_through(index),
                   index + 1 < outer.tiles ? -outer.minus_first_from(index + 1) : outer.items,
                   counts);
}

template <class T, class Count>
void count_runs_of(cudaStream_t stream, const T* values, index_t items, Count* counts) {
  constexpr unsigned width = 16 / greater(sizeof(T), sizeof(Count));
  const auto tiles = static_cast<index_t>(divide_up(items, run_tile<width>::size));
  const bool is_small = items <= most_items_to_look_through;
  const gpu::stream_memory memory(is_small ? 0 : (2 * tiles + 3) * sizeof(index_t), stream);
  const outer_heads outer{memory.as<index_t>(), tiles, items};
  launch_blocks(count_inner_runs<T, Count, width>, tiles, stream, values, counts, outer);
  if (is_small) return;
  const std::span both(outer.both, 2 * tiles);
  segmented_scan(on_gpu(stream), both, index_view(outer.offsets(), 3), both, reduction::max);
  gpu::check(gpu::launch(count_outer_runs<Count, width>, tiles * warp_size, stream, counts, outer),
             "count runs");
}

/// The heads before a block, where all started together: one wait for the whole grid is
/// quicker than clearing a tree and looking back through it.
__device__ word heads_before(unsigned own, unsigned* by_block) {
  if (threadIdx.x == 0) by_block[blockIdx.x] = own;
  cooperative_groups::this_grid().sync();
  unsigned before = 0;
#pragma unroll 4
  for (unsigned block = lane(); block < blockIdx.x; block += warp_size)
    before += __ldcg(by_block + block);
  return sum_lanes(before);
}

/// Adds `first` to the place of each of a tile's heads, lists them, and returns their number.
/// All threads of the block must call, with a fresh `heads_in_line` each time.
template <class T, unsigned Width>
__device__ unsigned list_heads(const T* values, const run_tile<Width>& tile, unsigned first,
                               unsigned (&heads_in_line)[warp_size], std::uint16_t* listed) {
  unsigned heads[lines_per_warp];
  tile.find_heads(values, heads);

  // A line has at most 128 heads, so one scan counts four lines, a byte to each.
  unsigned own = 0;
#pragma unroll
  for (unsigned turn = 0; turn < lines_per_warp; ++turn) own |= __popc(heads[turn]) << (8 * turn);
  const unsigned through = scan_lanes(counting<unsigned>{}, own);
  const unsigned in_lines = from_lane(through, warp_size - 1);
  if (lane() < lines_per_warp)
    heads_in_line[tile.line_number(lane())] = in_lines >> (8 * lane()) & 0xFF;
  __syncthreads();
  const unsigned through_line = scan_lanes(counting<unsigned>{}, heads_in_line[lane()]);
  const unsigned before_line = through_line - heads_in_line[lane()];
#pragma unroll
  for (unsigned turn = 0; turn < lines_per_warp; ++turn) {
    unsigned rank =
        from_lane(before_line, tile.line_number(turn)) + ((through - own) >> (8 * turn) & 0xFF);
    if (heads[turn] == 0) continue;
#pragma unroll
    for (unsigned i = 0; i < Width; ++i)
      if ((heads[turn] >> i & 1) != 0) listed[rank++] = first + tile.place(turn) + i;
  }
  return from_lane(through_line, warp_size - 1);
}

template <class T>
struct encoding {
  using tile = run_tile<16 / sizeof(T)>;
  /// Every block waits for all before it, so it pays to read more for each wait.
  static constexpr unsigned most_tiles_per_block = 3;

  const T* values;
  index_t items;
  T* run_values;
  mutable_index_view offsets;
  mutable_index_view run_count;
  unsigned tiles_per_block;
  unsigned tiles_ahead;
  carry_tree<word> tree;
  unsigned* by_block;  ///< Takes the place of the tree where the blocks start together.
};

/// Lists the heads of some tiles in shared memory, learns how many came before, and writes them.
template <class T>
__global__ void __launch_bounds__(block_size, full_occupancy)
    encode_tiles(const __grid_constant__ encoding<T> job) {
  using tile = typename encoding<T>::tile;
  __shared__ unsigned heads_in_line[encoding<T>::most_tiles_per_block][warp_size];
  __shared__ std::uint16_t listed[encoding<T>::most_tiles_per_block * tile::size];
  const index_t first_tile = index_t{blockIdx.x} * job.tiles_per_block;
  unsigned count = 0;
#pragma unroll 1
  for (unsigned i = 0; i < job.tiles_per_block && (first_tile + i) * tile::size < job.items; ++i) {
    prefetch_items(job.values, (first_tile + i + job.tiles_ahead) * tile::size, tile::size,
                   job.items);
    count += list_heads(job.values, tile(first_tile + i, job.items), i * tile::size,
                        heads_in_line[i], listed + count);
  }

  const bool is_last = blockIdx.x + 1 == gridDim.x;
  const std::size_t room = job.offsets.size();
  word before = 0;
  if (job.by_block != nullptr) {
    before = heads_before(count, job.by_block);
  } else {
    if (threadIdx.x == 0) job.tree.publish(blockIdx.x, count);
    before = job.tree
                 .look_back(counting<word>{}, {.tile = blockIdx.x,
                                               .first_tile = 0,
                                               .passes_through = true,
                                               .needs_answer = is_last || (count > 0 && room > 0)})
                 .value;
  }

  const auto fitting =
      static_cast<unsigned>(lesser<word>(count, room - lesser<word>(room, before)));
#pragma unroll 4
  for (unsigned i = threadIdx.x; i < fitting; i += block_size) {
    const index_t head = first_tile * tile::size + listed[i];
    const T value = __ldg(job.values + head);
    store(job.offsets, before + i, head);
    if (before + i + 1 < room) job.run_values[before + i] = value;
  }
  if (!is_last || threadIdx.x != 0) return;
  if (before + count < room) store(job.offsets, before + count, job.items);
  store(job.run_count, 0, before + count);
}

template <class T>
void encode_runs_of(cudaStream_t stream, const T* values, index_t items, T* run_values,
                    mutable_index_view offsets, mutable_index_view run_count) {
  const std::size_t tiles = greater<std::size_t>(divide_up(items, encoding<T>::tile::size), 1);
  const bool start_together = tiles <= gpu::multiprocessors();
  const unsigned tiles_per_block = start_together ? 1 : encoding<T>::most_tiles_per_block;
  const auto blocks = static_cast<unsigned>(divide_up(tiles, tiles_per_block));
  const std::size_t bytes = carry_tree<word>::words_for(blocks) * sizeof(word);
  const gpu::stream_memory nodes(bytes, stream);
  if (!start_together)
    gpu::check(cudaMemsetAsync(nodes.as<void>(), 0, bytes, stream), "clear memory");
  encoding<T> job{values,
                  items,
                  run_values,
                  offsets,
                  run_count,
                  tiles_per_block,
                  tiles_to_prefetch(),
                  {nodes.as<word>(), blocks},
                  start_together ? nodes.as<unsigned>() : nullptr};
  if (!start_together) return launch_blocks(encode_tiles<T>, blocks, stream, job);
  void* arguments[] = {&job};
  gpu::check(cudaLaunchCooperativeKernel(encode_tiles<T>, blocks, block_size, arguments, 0, stream),
             "start a kernel");
}

}  // namespace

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
