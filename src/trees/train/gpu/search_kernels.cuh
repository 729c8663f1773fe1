// Subtracts and searches: a warp for each node and column, then a block for each node. Every cut is
// scored by the host's own functions, and `cut::beats` is a total order, so both find the same.
#pragma once
#include <cub/block/block_reduce.cuh>

#include "trees/train/gpu/device_rows.cuh"

namespace twinfold::trees {

inline constexpr unsigned search_warps = 4;
inline constexpr unsigned bins_per_lane = byte_bins / gpu::warp_size;

struct device_split {
  split found;
  std::uint32_t listed_bins[bins_per_lane];  ///< A set, for a column of categories.
};

struct search_task {
  batch_view batch;
  const binned_column* columns;
  index_range searched;  ///< The columns that this rank has the sums of.
  std::size_t features;
  const std::uint8_t* uses_feature;
  const std::uint8_t* node_features;  ///< Null where each node uses those.
  split_rules rules;
  bool subtracts;
  bool is_kept;
  device_split* found;  ///< For each pair, side and searched column, in that order.
};

/// One warp's part of a task.
struct column_task {
  std::uint32_t index;
  binned_column column;
  leaf_range range;
  const sums* built;
  sums* parent;  ///< Only of a sibling.
  bool is_searched;
  device_split* found;

  /// False where the warp has nothing to do among `some` columns. blockIdx.y is the node.
  __device__ bool take(const search_task& task, index_range some) {
    const std::size_t node = blockIdx.y;
    index = static_cast<std::uint32_t>(some.begin) + blockIdx.x * search_warps +
            threadIdx.x / gpu::warp_size;
    if (index >= some.end) return false;
    column = task.columns[index];
    found = task.found + node * task.searched.size() + (index - task.searched.begin);
    const sibling_pair& pair = task.batch.pairs[node / 2];
    const bool is_sibling = node % 2 != 0;
    const bool has_sums =
        task.uses_feature[column.feature] != 0 &&
        (!is_sibling || (pair.sibling_slot != sibling_pair::none && task.subtracts));
    is_searched = has_sums && (task.node_features == nullptr ||
                               task.node_features[node * task.features + column.feature] != 0);
    if (!is_searched && threadIdx.x % gpu::warp_size == 0) found->found.best = {};
    if (!has_sums) return false;
    range = pair.ranges[node % 2];
    built = task.batch.cells(pair.slot) + column.first_cell;
    parent = is_sibling ? task.batch.cells(pair.sibling_slot) + column.first_cell : nullptr;
    return true;
  }
};

/// A warp's histogram. The padding lets each lane read a run of bins with no bank conflict.
struct staged_cells {
  sums padded[byte_bins + gpu::warp_size];

  __device__ sums& operator[](unsigned bin) { return padded[bin + bin / bins_per_lane]; }
};

__device__ inline cut best_of_warp(cut mine) {
  for (unsigned distance = gpu::warp_size / 2; distance != 0; distance /= 2) {
    const cut other{__shfl_xor_sync(whole_warp, mine.score, distance),
                    __shfl_xor_sync(whole_warp, mine.column, distance),
                    __shfl_xor_sync(whole_warp, mine.place, distance)};
    if (other.beats(mine)) mine = other;
  }
  return mine;
}

/// Puts the categories that the node has first, in their order, and returns how many they are.
/// `ranks[j]` is the new place of the bin `32 * j + lane`, or `byte_bins` where it is absent.
__device__ inline unsigned order_categories(staged_cells& cells, unsigned count,
                                            const split_rules& rules, unsigned lane,
                                            unsigned (&ranks)[bins_per_lane]) {
  sums own[bins_per_lane];
  unsigned present = 0;
  __shared__ double steps_by_warp[search_warps][byte_bins];
  double* steps = steps_by_warp[threadIdx.x / gpu::warp_size];
#pragma unroll
  for (unsigned j = 0; j < bins_per_lane; ++j) {
    const unsigned bin = gpu::warp_size * j + lane;
    own[j] = cells[bin];
    cells[bin] = {};
    // An absent one is NaN, which comes before no other.
    steps[bin] = own[j].is_zero() ? same_bits<double>(INT64_MAX) : rules.step(own[j]);
    present += __popc(__ballot_sync(whole_warp, !own[j].is_zero()));
  }
  __syncwarp();
#pragma unroll
  for (unsigned j = 0; j < bins_per_lane; ++j) {
    const unsigned bin = gpu::warp_size * j + lane;
    ranks[j] = byte_bins;
    if (own[j].is_zero()) continue;
    const double step = steps[bin];
    unsigned rank = 0;
    for (unsigned other = 0; other < count; ++other)
      rank += steps[other] < step || (steps[other] == step && other < bin) ? 1 : 0;
    cells[ranks[j] = rank] = own[j];
  }
  __syncwarp();
  return present;
}

/// Writes the best split among `count` cells, of which each lane takes `run`. `cell_at` gives zero
/// past the last. All lanes return the cut, and the side of the missing values.
__device__ __forceinline__ split search_cells(auto&& cell_at, unsigned count, unsigned run,
                                              sums missing, const column_task& own,
                                              const split_rules& rules) {
  const unsigned lane = threadIdx.x % gpu::warp_size;
  sums part = {};
  for (unsigned j = 0; j < run; ++j) part = part + cell_at(run * lane + j);
  sums through = part;
  for (unsigned distance = 1; distance < gpu::warp_size; distance *= 2)
    if (const sums other = shuffled(through, lane - distance); lane >= distance)
      through = through + other;
  const sums total = shuffled(through, gpu::warp_size - 1) + missing;

  const bool is_one_hot = rules.is_one_hot(own.column);
  const unsigned ordered = own.column.is_categorical && !is_one_hot ? count : 0;
  const unsigned cuts =
      own.column.is_categorical ? count + (is_one_hot ? 1 : 0) : own.column.cuts();
  split mine{cut::of_whole_node(rules, total, own.range), total};
  for (unsigned missing_is_low = 0; missing_is_low < (missing.is_zero() ? 1 : 2);
       ++missing_is_low) {
    const sums start = missing_is_low != 0 ? missing : sums{};
    sums low = start + (is_one_hot && lane != 0 ? cell_at(run * lane - 1) : through - part);
#pragma unroll 8
    for (unsigned j = 0; j < run; ++j) {
      const unsigned position = run * lane + j;
      if (position < cuts && rules.allows(low, total - low) &&
          (ordered == 0 || rules.allows_categories(position, ordered)))
        if (const cut here{rules.score(low, total - low, own.range, own.column.direction),
                           own.index, 2 * position + missing_is_low};
            here.beats(mine.best)) {
          mine.best = here;
          mine.low = low;
        }
      low = (is_one_hot ? start : low) + cell_at(position);
    }
  }

  mine.best = best_of_warp(mine.best);
  mine.low = shuffled(mine.low, mine.best.exists() ? mine.best.position() / run : 0);
  mine.place_missing(!missing.is_zero(), ordered, rules);
  if (lane == 0) own.found->found = mine;
  return mine;
}

/// Most of its time is waiting. `IsPlain` promises numbers alone and plain rules, which take half
/// of the registers, so that twice as many warps wait at once.
template <bool IsPlain>
__global__ void __launch_bounds__(search_warps* gpu::warp_size, IsPlain ? 8 : 4)
    search_narrow(search_task task, index_range narrow) {
  __shared__ staged_cells staged[search_warps];
  column_task own;
  if (!own.take(task, narrow)) return;
  if constexpr (IsPlain) {
    task.rules.is_plain = true;
    own.column.is_categorical = false;
    own.column.direction = 0;
    own.range = {};
  }
  const unsigned lane = threadIdx.x % gpu::warp_size;
  const auto for_each_bin = [&](auto&& visit) {
#pragma unroll
    for (unsigned j = 0; j < bins_per_lane; ++j)
      if (const unsigned bin = gpu::warp_size * j + lane; bin < own.column.cells()) visit(j, bin);
  };
  sums loaded[bins_per_lane] = {};
  for_each_bin([&](unsigned j, unsigned bin) { loaded[j] = own.built[bin]; });
  if (own.parent != nullptr) {
    for_each_bin([&](unsigned j, unsigned bin) { loaded[j] = own.parent[bin] - loaded[j]; });
    if (task.is_kept) for_each_bin([&](unsigned j, unsigned bin) { own.parent[bin] = loaded[j]; });
  }
  if (!own.is_searched) return;

  staged_cells& cells = staged[threadIdx.x / gpu::warp_size];
#pragma unroll
  for (unsigned j = 0; j < bins_per_lane; ++j) cells[gpu::warp_size * j + lane] = loaded[j];
  __syncwarp();
  unsigned count = own.column.count;
  const sums missing = own.column.has_missing ? cells[count] : sums{};
  __syncwarp();
  if (own.column.has_missing && lane == 0) cells[count] = {};
  __syncwarp();
  unsigned ranks[bins_per_lane];
  if (own.column.is_categorical) count = order_categories(cells, count, task.rules, lane, ranks);
  const split best = search_cells([&](unsigned bin) { return cells[bin]; }, count, bins_per_lane,
                                  missing, own, task.rules);
  if (!own.column.is_categorical) return;
#pragma unroll
  for (unsigned j = 0; j < bins_per_lane; ++j) {
    const bool is_listed =
        ranks[j] < byte_bins && best.lists(ranks[j], task.rules.is_one_hot(own.column));
    const unsigned word = __ballot_sync(whole_warp, is_listed);
    if (lane == 0) own.found->listed_bins[j] = word;
  }
}

/// Works where the cells lie. It only subtracts those of categories, which the host sorts.
__global__ void __launch_bounds__(search_warps* gpu::warp_size)
    search_wide(const search_task task, index_range wide) {
  column_task own;
  if (!own.take(task, wide)) return;
  const unsigned lane = threadIdx.x % gpu::warp_size;
  if (own.parent != nullptr)
    for (unsigned bin = lane; bin < own.column.cells(); bin += gpu::warp_size)
      own.parent[bin] = own.parent[bin] - own.built[bin];
  __syncwarp();
  if (own.column.is_categorical && lane == 0) own.found->found.best = {};
  if (own.column.is_categorical || !own.is_searched) return;
  const sums* cells = own.parent != nullptr ? own.parent : own.built;
  const unsigned count = own.column.count;
  search_cells([&](unsigned bin) { return bin < count ? cells[bin] : sums{}; }, count,
               (own.column.cuts() + gpu::warp_size - 1) / gpu::warp_size,
               own.column.has_missing ? cells[count] : sums{}, own, task.rules);
}

/// A block for each node.
__global__ void pick_best(const device_split* found, std::size_t columns, device_split* best) {
  struct candidate {
    cut best;
    std::size_t place;
  };
  const auto better = [](candidate a, candidate b) { return b.best.beats(a.best) ? b : a; };
  using block_reduce = cub::BlockReduce<candidate, gpu::block_size>;
  __shared__ typename block_reduce::TempStorage storage;
  found += blockIdx.x * columns;
  candidate mine = {};
#pragma unroll 4
  for (std::size_t i = threadIdx.x; i < columns; i += gpu::block_size)
    mine = better(mine, {found[i].found.best, i});
  const candidate winner = block_reduce(storage).Reduce(mine, better);
  if (threadIdx.x == 0)
    best[blockIdx.x] = winner.best.column == cut::none ? device_split{} : found[winner.place];
}

}  // namespace twinfold::trees
