// The first half of grouping: one stable pass that shuffles the pairs out to ranges of keys.
#pragma once
#include <cstring>
#include <vector>

#include "engine/sort/key_ranges.hpp"

namespace twinfold::cpu {

class partitioned_pairs {
 public:
  /// Puts the values and turns in `into`, range after range, and frees `pairs`.
  partitioned_pairs(detail::pair_list pairs, const key_ranges& ranges,
                    const detail::table_view& into, detail::thread_pool& threads);

  /// The index of a range's first value; for the range after the last, the number of values.
  std::size_t first_of(std::size_t range) const { return starts_[range * shares_].pairs; }

  /// Calls `visit` with the key of each value of a range between two cuts.
  void for_each_key(std::size_t range, auto&& visit) const {
    for (std::size_t cell = range * shares_; cell < (range + 1) * shares_; ++cell) {
      const char* next = keys_ + starts_[cell].key_bytes;
      for (std::size_t left = starts_[cell + 1].pairs - starts_[cell].pairs; left > 0; --left) {
        std::uint32_t size = static_cast<unsigned char>(*next++);
        if (size == long_key) [[unlikely]] {
          std::memcpy(&size, next, sizeof size);
          next += sizeof size;
        }
        visit(bytes(next, size));
        next += size;
      }
    }
  }

 private:
  /// A key's size takes one byte before it; from this on, that byte and four more.
  static constexpr std::size_t long_key = 255;
  /// After the keys of each cell, so that a short one is copied as one vector.
  static constexpr std::size_t key_slack = 17;

  void count(std::span<const detail::pair_block> share, std::size_t index, const key_ranges& ranges,
             std::uint16_t* range_of);
  void shuffle_keys(std::span<const detail::pair_block> share, std::size_t index,
                    const std::uint16_t* range_of) const;
  void shuffle_values(std::span<const detail::pair_block> share, std::size_t index,
                      const std::uint16_t* range_of, const detail::table_view& into) const;

  std::size_t ranges_;
  std::size_t shares_ = 0;
  /// A cell is what one share of the blocks has of one range. They go by range, and then by share.
  std::vector<gpu::pair_extent> starts_;
  detail::owned_memory memory_;
  char* keys_ = nullptr;
};

/// Neighbouring blocks with about equally many pairs: a few shares for each thread.
std::vector<std::span<const detail::pair_block>> share_out(const detail::pair_list& pairs,
                                                           const detail::thread_pool& threads);

}  // namespace twinfold::cpu
