#pragma once
#include <array>
#include <string>
#include <vector>

#include "engine/entries.hpp"
#include "engine/sort/entry_order.hpp"
#include "engine/sort/key_ranges.hpp"

namespace twinfold::detail {

/// Sort keys that cut an order into ranges. An entry's range is the number of them below its key.
class splitters {
 public:
  /// `order` must last.
  splitters(const std::vector<std::string>& sorted_keys, const entry_order& order);

  std::size_t range_count() const { return counts_below_.back() + 1; }

  /// Calls visit(entry, range) for each entry of `blocks`, in turn.
  void find_ranges(std::span<const std::span<const word>> blocks, entry_format format,
                   auto&& visit) const {
    batch waiting;
    const auto visit_waiting = [&] {
      find_ranges(waiting);
      for (std::size_t i = 0; i < waiting.size; ++i) visit(waiting.entries[i], waiting.ranges[i]);
      waiting.size = 0;
    };
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      if (i + 1 < blocks.size()) prefetch_block(blocks[i + 1].data());
      for_each_entry(blocks[i], format, [&](const word* entry) {
        waiting.entries[waiting.size++] = entry;
        if (waiting.size == batch::capacity) visit_waiting();
      });
    }
    visit_waiting();
  }

 private:
  struct batch {
    static constexpr std::size_t capacity = 64;

    std::size_t size = 0;
    std::array<const word*, capacity> entries{};
    std::array<std::uint32_t, capacity> ranges{};
    byte_buffer keys;
  };

  void find_ranges(batch& asked) const;

  const entry_order& order_;
  cpu::key_ranges search_;                   // Among the distinct keys.
  std::vector<std::uint32_t> counts_below_;  // Of all keys, for each of those, and then the total.
  std::size_t longest_ = 0;
};

}  // namespace twinfold::detail
