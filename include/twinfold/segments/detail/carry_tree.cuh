// Hands totals from tile to tile within one launch.
//
// Each tile publishes its total, and the last tile under a node publishes the node's. A tile's
// carry is then at most 31 neighbours on each level, and a warp for each level reads them all at
// once. Unlike a chain of prefixes, the wait does not grow with the tiles in flight, and the
// brackets do not depend on timing. A block waits only for earlier blocks, which the GPU starts
// first.
#pragma once
#include "twinfold/segments/detail/block.cuh"

namespace twinfold::detail::segmented {

template <class T>
class carry_tree {
 public:
  static std::size_t words_for(index_t tiles) {
    return level_start(tiles, node_levels) * words_in<T>::count;
  }

  /// `words` must be zero.
  carry_tree(word* words, index_t tiles) : words_(words), tiles_(static_cast<unsigned>(tiles)) {}

  /// One thread gives the total of the segment that is open at the tile's end.
  __device__ void publish(unsigned tile, const T& total) const { write(0, tile, total); }

  struct question {
    unsigned tile;
    unsigned first_tile;  ///< Where the tile's first segment began.
    bool passes_through;  ///< That segment is still open at the tile's end.
    bool needs_answer = true;
  };

  /// The total of the first segment's earlier tiles. All threads of the block must call, in each
  /// block that has published. This is a barrier.
  template <class Fold>
  __device__ maybe<T> look_back(const Fold& fold, question asked) const {
    __shared__ raw_array<T, node_levels> parts;
    __shared__ bool part_exists[node_levels];
    if (const unsigned level = warp(); level < node_levels) {
      const unsigned own = asked.tile >> (fan_bits * level);
      const unsigned group = own - own % fan;
      const unsigned first = greater(asked.first_tile >> (fan_bits * level), group);
      const bool closes_node = ((asked.tile + 1) & bits_below(fan_bits * (level + 1))) == 0;
      maybe<T> part{.exists = first < own && (asked.needs_answer || closes_node)};
      const unsigned node = group + lane();
      const bool is_wanted = part.exists && node >= first && node < own;
      T seen{};
      if (is_wanted || (closes_node && node == own)) seen = wait_for(level, node);
      if (part.exists)
        part.value =
            from_lane(scan_lanes(fold, seen, is_wanted ? first - group : lane()), own - group - 1);
      if (node == own) {
        parts[level] = part.value;
        part_exists[level] = part.exists;
        part.exists = part.exists && asked.passes_through;
        if (closes_node) write(level + 1, own / fan, after(fold, part, seen));
      }
    }
    __syncthreads();
    maybe<T> carry;
    if (!asked.needs_answer) return carry;
    unsigned levels = __ballot_sync(all_lanes, lane() < node_levels && part_exists[lane()]);
#pragma unroll 1
    for (; levels != 0; levels &= bits_below(highest_bit(levels)))
      carry = {after(fold, carry, parts[highest_bit(levels)]), true};
    return carry;
  }

 private:
  // Every word holds 32 bits of a total and its own ready flag, so a total of any size needs no
  // fence and arrives in one round trip.
  static constexpr word ready = word{1} << 32;

  __device__ volatile word* words_of(unsigned level, unsigned index) const {
#pragma unroll 1
    for (unsigned count = tiles_; level > 0; --level, count /= fan) index += count;
    return words_ + std::size_t{index} * words_in<T>::count;
  }

  __device__ void write(unsigned level, unsigned index, const T& total) const {
    volatile word* to = words_of(level, index);
    for (const unsigned half : words_in<T>(total).words) *to++ = ready | half;
  }

  __device__ T wait_for(unsigned level, unsigned index) const {
    const volatile word* from = words_of(level, index);
    words_in<T> total;
    for (word flags = 0; flags == 0;) {
      flags = ready;
#pragma unroll
      for (unsigned i = 0; i < total.count; ++i) {
        const word seen = from[i];
        total.words[i] = static_cast<unsigned>(seen);
        flags &= seen;
      }
      if (flags == 0) __nanosleep(200);  // Spinning would crowd out the write that is waited for.
    }
    return total.value();
  }

  word* words_;
  unsigned tiles_;
};

}  // namespace twinfold::detail::segmented
