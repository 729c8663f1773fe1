#pragma once
#include <array>
#include <string>
#include <vector>

#include "mapreduce/range_sorter.hpp"

namespace twinfold::detail {

/// Sort keys that cut an order into ranges. An entry's range is the number of them below its key.
class splitters {
 public:
  struct batch {
    static constexpr std::size_t capacity = 16;

    std::size_t size = 0;
    std::array<const word*, capacity> entries{};
    std::array<std::uint32_t, capacity> ranges{};
    std::array<std::size_t, capacity + 1> key_starts{};
    std::array<uint128, capacity> heads{};
    byte_buffer keys;
  };

  explicit splitters(std::vector<std::string> sorted_keys);

  std::size_t range_count() const { return keys_.size() + 1; }

  /// Sets `ranges` for `entries`.
  void find_ranges(batch& asked, const sort_key_writer& write_key) const;

 private:
  uint128 head_of(const char* key) const;
  std::size_t settle(std::string_view key, uint128 head, std::size_t first) const;

  std::vector<std::string> keys_;  // Each is followed by padding.
  std::size_t common_ = 0;         // The size of the prefix that all keys share.
  std::vector<uint128> heads_;     // The 16 bytes after it.
  std::vector<word> first_words_;  // Of those, where no two are equal; they search faster.
};

}  // namespace twinfold::detail
