// Run-length encoding in one pass: a compaction of the heads.
#pragma once
#include "segments/gpu/run_tile.cuh"
#include "twinfold/segments/detail/carry_tree.cuh"

namespace twinfold::detail::segmented {

/// The heads before a block, where all started together: one wait for the whole grid is
/// quicker than clearing a tree and looking back through it.
__device__ inline word heads_before(unsigned own, unsigned* by_block) {
  if (threadIdx.x == 0) by_block[blockIdx.x] = own;
  cooperative_groups::this_grid().sync();
  unsigned before = 0;
#pragma unroll 4
  for (unsigned block = lane(); block < blockIdx.x; block += warp_size)
    before += __ldcg(by_block + block);
  return sum_lanes(before);
}

/// The places of a block's heads, and from the other end of the same memory their values, unless
/// there are too many. By the time that they are written, L2 would have lost them.
template <class T, unsigned Items>
class head_list {
 public:
  __device__ static bool keeps_values_of(unsigned heads) {
    return heads <= sizeof(places_) / (sizeof(std::uint16_t) + sizeof(T));
  }

  __device__ std::uint16_t& place(unsigned rank) { return places_[rank]; }
  __device__ T& value(unsigned rank) { return *(reinterpret_cast<T*>(places_ + Items) - 1 - rank); }

 private:
  alignas(T) std::uint16_t places_[Items];
};

/// Lists a tile's heads after the `listed` that there are, with `first` added to their places, and
/// returns the new number. All threads of the block must call, with a fresh `heads_in_line`.
template <class T, unsigned Width, unsigned Items>
__device__ unsigned list_heads(const T* values, const run_tile<Width>& tile, unsigned first,
                               unsigned (&heads_in_line)[warp_size], head_list<T, Items>& list,
                               unsigned listed) {
  unsigned heads[lines_per_warp];
  packet<T, Width> items[lines_per_warp];
  tile.find_heads(values, heads, items);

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
  const unsigned before_line = listed + through_line - heads_in_line[lane()];
  listed += from_lane(through_line, warp_size - 1);
  const bool keeps_values = list.keeps_values_of(listed);
#pragma unroll
  for (unsigned turn = 0; turn < lines_per_warp; ++turn) {
    unsigned rank =
        from_lane(before_line, tile.line_number(turn)) + ((through - own) >> (8 * turn) & 0xFF);
    if (heads[turn] == 0) continue;
#pragma unroll
    for (unsigned i = 0; i < Width; ++i) {
      if ((heads[turn] >> i & 1) == 0) continue;
      if (keeps_values) list.value(rank) = items[turn][i];
      list.place(rank++) = first + tile.place(turn) + i;
    }
  }
  return listed;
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
  __shared__ head_list<T, encoding<T>::most_tiles_per_block * tile::size> list;
  const index_t first_tile = index_t{blockIdx.x} * job.tiles_per_block;
  unsigned count = 0;
#pragma unroll 1
  for (unsigned i = 0; i < job.tiles_per_block && (first_tile + i) * tile::size < job.items; ++i) {
    prefetch_items(job.values, (first_tile + i + job.tiles_ahead) * tile::size, tile::size,
                   job.items);
    count = list_heads(job.values, tile(first_tile + i, job.items), i * tile::size,
                       heads_in_line[i], list, count);
  }

  const bool is_last = blockIdx.x + 1 == gridDim.x;
  const std::size_t room = job.offsets.size();
  word before = 0;
  if (job.by_block != nullptr) {
    before = heads_before(count, job.by_block);
  } else {
    if (threadIdx.x == 0) job.tree.publish(blockIdx.x, count);
    const carry_tree<word>::question asked{.tile = blockIdx.x,
                                           .first_tile = 0,
                                           .passes_through = true,
                                           .needs_answer = is_last || (count > 0 && room > 0)};
    before = job.tree.look_back(counting<word>{}, asked).value;
  }

  const auto fitting =
      static_cast<unsigned>(lesser<word>(count, room - lesser<word>(room, before)));
#pragma unroll 4
  for (unsigned i = threadIdx.x; i < fitting; i += block_size) {
    const index_t head = first_tile * tile::size + list.place(i);
    const T value = list.keeps_values_of(count) ? list.value(i) : __ldg(job.values + head);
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

}  // namespace twinfold::detail::segmented
