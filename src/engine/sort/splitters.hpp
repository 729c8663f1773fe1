#pragma once
#include <array>
#include <string>
#include <vector>

#include "engine/entries.hpp"
#include "engine/sort/entry_order.hpp"

namespace twinfold::detail {

/// Sort keys that cut an order into ranges. An entry's range is the number of them below its key.
class splitters {
 public:
  /// `order` must last.
  splitters(std::vector<std::string> sorted_keys, const entry_order& order);

  std::size_t range_count() const { return keys_.size() + 1; }

  /// Calls visit(entry, range) for each entry of `blocks`, in turn.
  void find_ranges(std::span<const std::span<const word>> blocks, entry_format format,
                   auto&& visit) const {
    batch waiting;
    const auto visit_waiting = [&] {
      find_ranges(waiting);
      for (std::size_t i = 0; i < waiting.size; ++i) visit(waiting.entries[i], waiting.ranges[i]);
      waiting.size = 0;
    };
    for (const auto block : blocks) {
      for_each_entry(block, format, [&](const word* entry) {
        waiting.entries[waiting.size++] = entry;
        if (waiting.size == batch::capacity) visit_waiting();
      });
    }
    visit_waiting();
  }

 private:
  struct batch {
    static constexpr std::size_t capacity = 16;

    std::size_t size = 0;
    std::array<const word*, capacity> entries{};
    std::array<std::uint32_t, capacity> ranges{};
    std::array<std::size_t, capacity + 1> key_starts{};
    std::array<uint128, capacity> heads{};
    byte_buffer keys;
  };

  void find_ranges(batch& asked) const;
  uint128 head_of(const char* key) const;
  std::size_t settle(std::string_view key, uint128 head, std::size_t first) const;

  const entry_order& order_;
  std::vector<std::string> keys_;  // Each is followed by padding.
  std::size_t common_ = 0;         // The size of the prefix that all keys share.
  std::vector<uint128> heads_;     // The 16 bytes after it.
  std::vector<word> first_words_;  // Of those, where no two are equal; they search faster.
};

}  // namespace twinfold::detail
