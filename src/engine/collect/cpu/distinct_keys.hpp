#pragma once
#include <hwy/contrib/sort/vqsort.h>

#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "twinfold/mapreduce/detail/entry.hpp"
#include "twinfold/mapreduce/detail/key_order.hpp"

namespace twinfold::cpu {

/// Numbers, counts and sorts the different keys among as many as fit a core's cache. It keeps only
/// views of them, and its buffers from one use to the next.
class distinct_keys {
 public:
  explicit distinct_keys(detail::key_hasher hasher) : hasher_(hasher) {}

  void clear();

  /// Returns the key's number. Sixteen bytes must be readable at `key`.
  TWINFOLD_DETAIL_INLINE std::uint32_t add(bytes key) {
    const found_key wanted = digest(key);
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = hash(wanted) & mask;
    for (; slots_[at] != empty; at = (at + 1) & mask) {
      found_key& held = keys_[slots_[at]];
      if (((held.low ^ wanted.low) | (held.high ^ wanted.high) | (held.size ^ wanted.size)) != 0)
        continue;
      if (key.size() > 16 && std::memcmp(held.data, key.data(), key.size()) != 0) continue;
      ++held.count;
      return slots_[at];
    }
    const auto number = static_cast<std::uint32_t>(keys_.size());
    slots_[at] = number;
    keys_.push_back(wanted);
    key_bytes_ += key.size();
    if (4 * keys_.size() > slots_.size()) grow();
    return number;
  }

  std::size_t size() const { return keys_.size(); }
  std::size_t key_bytes() const { return key_bytes_; }
  bytes key(std::uint32_t number) const { return {keys_[number].data, keys_[number].size}; }
  std::uint32_t count(std::uint32_t number) const { return keys_[number].count; }

  /// All numbers, in the order of their keys.
  std::span<const std::uint32_t> sorted(const detail::key_order& order);

 private:
  static constexpr std::uint32_t empty = ~std::uint32_t{0};

  /// `low` and `high` are all of a key of up to 16 bytes. Of a longer one, `high` is a hash.
  struct found_key {
    detail::word low;
    detail::word high;
    const char* data;
    std::uint32_t size;
    std::uint32_t count;
  };

  TWINFOLD_DETAIL_INLINE found_key digest(bytes key) const {
    using detail::load_word;
    static constexpr char ones_then_zeros[32] =
        "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff";
    const char* mask = ones_then_zeros + 16 - std::min(key.size(), std::size_t{16});
    found_key made{load_word(key.data()) & load_word(mask),
                   load_word(key.data() + 8) & load_word(mask + 8), key.data(),
                   static_cast<std::uint32_t>(key.size()), 1};
    for (std::size_t at = 16; at < key.size(); at += 8)
      made.high =
          hasher_.mix(made.high ^ hasher_.secret[0],
                      load_word(key.data() + std::min(at, key.size() - 8)) ^ hasher_.secret[1]);
    return made;
  }

  detail::word hash(const found_key& key) const {
    return hasher_.mix(hasher_.mix(key.low ^ hasher_.secret[0], key.high ^ hasher_.secret[1]),
                       key.size ^ hasher_.secret[2]);
  }

  void grow();
  void sort_by_heads(detail::plain_order order);

  detail::key_hasher hasher_;
  std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(64, empty);
  std::vector<found_key> keys_;
  std::size_t key_bytes_ = 0;
  std::vector<hwy::K64V64> heads_;
  std::vector<std::uint32_t> sorted_;
  hwy::Sorter sort_heads_;
};

}  // namespace twinfold::cpu
