// Subtracts and searches: a warp for each node and feature, then a warp for each node. Every cut is
// scored by the host's own functions, and `cut::beats` is a total order, so both find the same.
#pragma once
#include "trees/train/gpu/build_kernels.cuh"

namespace twinfold::trees {

inline constexpr unsigned search_warps = 4;
inline constexpr unsigned bins_per_lane = most_bins / gpu::warp_size;

struct search_task {
  batch_view batch;
  feature_range features;
  const feature_bins* bins;
  const std::uint8_t* uses_feature;
  split_rules rules;
  bool subtracts;
  bool is_kept;
};

/// A warp's histogram. The padding lets each lane read a run of bins with no bank conflict.
struct staged_cells {
  sums padded[most_bins + gpu::warp_size];
  double steps[most_bins];

  __device__ sums& operator[](unsigned bin) { return padded[bin + bin / bins_per_lane]; }
};

__device__ inline sums shuffled(sums value, unsigned from) {
  return {__shfl_sync(whole_warp, value.g, from), __shfl_sync(whole_warp, value.h, from)};
}

__device__ inline cut best_of_warp(cut mine) {
  for (unsigned distance = gpu::warp_size / 2; distance != 0; distance /= 2) {
    const cut other{__shfl_xor_sync(whole_warp, mine.score, distance),
                    __shfl_xor_sync(whole_warp, mine.feature, distance),
                    __shfl_xor_sync(whole_warp, mine.place, distance)};
    if (other.beats(mine)) mine = other;
  }
  return mine;
}

/// Puts the categories that the node has first, in their order, and returns how many they are.
/// `ranks[j]` is the new place of the bin `32 * j + lane`, or `most_bins` where it is absent.
__device__ inline unsigned order_categories(staged_cells& cells, unsigned count,
                                            const split_rules& rules, unsigned lane,
                                            unsigned (&ranks)[bins_per_lane]) {
  sums own[bins_per_lane];
  unsigned present = 0;
#pragma unroll
  for (unsigned j = 0; j < bins_per_lane; ++j) {
    const unsigned bin = gpu::warp_size * j + lane;
    own[j] = cells[bin];
    cells[bin] = {};
    // An absent one is NaN, which comes before no other.
    cells.steps[bin] = own[j].is_zero() ? same_bits<double>(INT64_MAX) : rules.step(own[j]);
    present += __popc(__ballot_sync(whole_warp, !own[j].is_zero()));
  }
  __syncwarp();
#pragma unroll
  for (unsigned j = 0; j < bins_per_lane; ++j) {
    const unsigned bin = gpu::warp_size * j + lane;
    ranks[j] = most_bins;
    if (own[j].is_zero()) continue;
    const double step = cells.steps[bin];
    unsigned rank = 0;
    for (unsigned other = 0; other < count; ++other)
      rank += cells.steps[other] < step || (cells.steps[other] == step && other < bin) ? 1 : 0;
    cells[ranks[j] = rank] = own[j];
  }
  __syncwarp();
  return present;
}

/// Writes the best split of one staged histogram.
__device__ inline void search_cells(staged_cells& cells, std::uint32_t feature,
                                    const feature_bins& bins, const split_rules& rules,
                                    unsigned lane, split& found) {
  unsigned count = bins.count;
  const sums missing = count < most_bins ? cells[missing_bin] : sums{};
  __syncwarp();
  if (count < most_bins && lane == 0) cells[missing_bin] = {};
  __syncwarp();
  unsigned ranks[bins_per_lane];
  if (bins.is_categorical) count = order_categories(cells, count, rules, lane, ranks);

  sums own = {};
  for (unsigned j = 0; j < bins_per_lane; ++j) own = own + cells[bins_per_lane * lane + j];
  sums through = own;
  for (unsigned distance = 1; distance < gpu::warp_size; distance *= 2)
    if (const sums other = shuffled(through, lane - distance); lane >= distance)
      through = through + other;
  const sums total = shuffled(through, gpu::warp_size - 1) + missing;

  cut best = cut::of_whole_node(rules, total);
  sums best_low = {};
  for (unsigned missing_is_low = 0; missing_is_low < (missing.is_zero() ? 1 : 2);
       ++missing_is_low) {
    sums low = through - own + (missing_is_low != 0 ? missing : sums{});
#pragma unroll
    for (unsigned j = 0; j < bins_per_lane; ++j) {
      const unsigned position = bins_per_lane * lane + j;
      if (position < count && rules.allows(low, total - low))
        if (const cut here{rules.score(low, total - low), feature, 2 * position + missing_is_low};
            here.beats(best)) {
          best = here;
          best_low = low;
        }
      low = low + cells[position];
    }
  }

  best = best_of_warp(best);
  if (lane == (best.exists() ? best.position() / bins_per_lane : 0)) {
    found.best = best;
    found.total = total;
    found.low = best_low;
    found.has_missing = !missing.is_zero();
  }
  if (!bins.is_categorical) return;
#pragma unroll
  for (unsigned j = 0; j < bins_per_lane; ++j) {
    const unsigned low_bins = __ballot_sync(whole_warp, ranks[j] < best.position());
    const unsigned all_bins = __ballot_sync(whole_warp, ranks[j] < most_bins);
    if (lane != 0) continue;
    found.low_bins.words[j] = low_bins;
    found.high_bins.words[j] = all_bins & ~low_bins;
  }
}

/// Writes a split for each pair, side and feature, in that order.
__global__ void __launch_bounds__(search_warps* gpu::warp_size)
    search_features(search_task task, split* found) {
  __shared__ staged_cells staged[search_warps];
  const unsigned lane = threadIdx.x % gpu::warp_size;
  const std::size_t at = std::size_t{blockIdx.x} * search_warps + threadIdx.x / gpu::warp_size;
  const std::size_t node = at / task.features.size();
  const auto feature = static_cast<std::uint32_t>(task.features.begin + at % task.features.size());
  if (node >= 2 * task.batch.count) return;
  const sibling_pair pair = task.batch.pairs[node / 2];
  const bool is_sibling = node % 2 != 0;
  if (task.uses_feature[feature] == 0 ||
      (is_sibling && (pair.sibling_slot == sibling_pair::none || !task.subtracts))) {
    if (lane == 0) found[at].best = {};
    return;
  }

  staged_cells& cells = staged[threadIdx.x / gpu::warp_size];
  const sums* built = task.batch.cells(pair.slot, feature) + lane;
  sums own[bins_per_lane];
#pragma unroll
  for (unsigned j = 0; j < bins_per_lane; ++j) own[j] = built[gpu::warp_size * j];
  if (is_sibling) {
    sums* parent = task.batch.cells(pair.sibling_slot, feature) + lane;
#pragma unroll
    for (unsigned j = 0; j < bins_per_lane; ++j) own[j] = parent[gpu::warp_size * j] - own[j];
#pragma unroll
    for (unsigned j = 0; j < bins_per_lane; ++j)
      if (task.is_kept) parent[gpu::warp_size * j] = own[j];
  }
#pragma unroll
  for (unsigned j = 0; j < bins_per_lane; ++j) cells[gpu::warp_size * j + lane] = own[j];
  __syncwarp();
  search_cells(cells, feature, task.bins[feature], task.rules, lane, found[at]);
}

/// A warp for each node.
__global__ void pick_best(const split* found, std::size_t nodes, std::size_t features,
                          split* best) {
  const std::size_t node = gpu::thread_index() / gpu::warp_size;
  const unsigned lane = threadIdx.x % gpu::warp_size;
  if (node >= nodes) return;
  found += node * features;
  cut mine;
  std::size_t place = 0;
#pragma unroll 4
  for (std::size_t i = lane; i < features; i += gpu::warp_size)
    if (const cut other = found[i].best; other.beats(mine)) {
      mine = other;
      place = i;
    }
  const cut winner = best_of_warp(mine);
  if (lane + 1 == __ffs(__ballot_sync(whole_warp, !winner.beats(mine))))
    best[node] = winner.feature == cut::none ? split{} : found[place];
}

}  // namespace twinfold::trees
