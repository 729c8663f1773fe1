#pragma once
#include <hwy/contrib/sort/vqsort.h>

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/byte_buffer.hpp"

namespace twinfold::detail {

/// Appends an entry's sort key (see sort_key.hpp).
using sort_key_writer = std::function<void(const word* entry, byte_buffer& key)>;

/// Sorts as many entries as fit a core's cache. It keeps its buffers from one range to the next.
class range_sorter {
 public:
  /// Reorders `entries`. Those with equal sort keys end up together, in any order.
  void sort(std::span<const word*> entries, const sort_key_writer& write_key);

 private:
  struct keyed_entry {
    const word* entry;
    std::size_t key_offset;
    std::size_t key_size;
  };

  /// A stretch of `order_` whose keys agree in their first `depth` bytes.
  struct tie {
    std::size_t begin;
    std::size_t end;
    std::size_t depth;
  };

  std::string_view key_after(word item, std::size_t depth) const;
  void sort_few(tie few);
  void sort_by_next_bytes(tie many);

  byte_buffer keys_;
  std::vector<keyed_entry> keyed_;
  std::vector<word> order_;  // An index into `keyed_` in the low bits, under a few bytes of key.
  word index_mask_ = 0;
  std::size_t bytes_per_pass_ = 0;
  std::vector<tie> ties_;
  hwy::Sorter sort_words_;
};

}  // namespace twinfold::detail
