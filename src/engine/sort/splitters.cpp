// Nearly every key is placed by a binary search on 16 of its bytes. The searches of a batch have no
// branches and go in step, so each waits for its load while the others work.
#include "engine/sort/splitters.hpp"

#include <algorithm>
#include <utility>

#include "columns/normalised_key.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t head_size = 16;

std::string_view unpadded(std::string_view key) { return {key.data(), key.size() - head_size}; }

/// For each of a batch, the number of `sorted` below `wanted(i)`.
template <class Head, std::size_t Size>
void count_below(const std::vector<Head>& sorted, auto wanted,
                 std::array<std::uint32_t, Size>& counts) {
  constexpr std::size_t together = 8;  // As many as fit the registers.
  for (std::size_t first = 0; first < counts.size(); first += together) {
    std::array<const Head*, together> next;
    next.fill(sorted.data());
    for (std::size_t count = sorted.size(); count > 1; count -= count / 2) {
#pragma GCC unroll 8
      for (std::size_t i = 0; i < together; ++i) {
        const std::size_t is_above = next[i][count / 2 - 1] < wanted(first + i) ? 1 : 0;
        next[i] += count / 2 & (0 - is_above);
      }
    }
    for (std::size_t i = 0; i < together; ++i)
      counts[first + i] = static_cast<std::uint32_t>(next[i] - sorted.data() +
                                                     (*next[i] < wanted(first + i) ? 1 : 0));
  }
}

}  // namespace

splitters::splitters(std::vector<std::string> sorted_keys, const entry_order& order)
    : order_(order), keys_(std::move(sorted_keys)) {
  if (keys_.empty()) return;
  for (std::string& each : keys_) each.append(head_size, '\0');
  if (order.is_before) return;
  common_ = common_prefix(keys_.front().data(), keys_.back().data(),
                          std::min(unpadded(keys_.front()).size(), unpadded(keys_.back()).size()));
  for (const std::string& each : keys_) heads_.push_back(head_of(each.data()));
  for (const uint128 head : heads_) first_words_.push_back(static_cast<word>(head >> 64));
  if (std::ranges::adjacent_find(first_words_) != first_words_.end()) first_words_.clear();
}

uint128 splitters::head_of(const char* key) const {
  key += common_;
  return uint128{__builtin_bswap64(load_word(key))} << 64 | __builtin_bswap64(load_word(key + 8));
}

void splitters::find_ranges(batch& asked) const {
  std::array<std::uint32_t, batch::capacity> below{};
  asked.ranges = below;
  if (keys_.empty()) return;

  asked.keys.clear();
  for (std::size_t i = 0; i < asked.size; ++i) {
    order_.write_key(asked.entries[i], asked.keys);
    std::memset(asked.keys.extend(head_size), 0, head_size);
    asked.key_starts[i + 1] = asked.keys.size();
  }
  const auto key = [&](std::size_t i) {
    return unpadded(
        {asked.keys.data() + asked.key_starts[i], asked.keys.data() + asked.key_starts[i + 1]});
  };
  if (order_.is_before) {
    for (std::size_t i = 0; i < asked.size; ++i) {
      const auto is_below = [&](const std::string& each) {
        return order_.is_before(unpadded(each), key(i));
      };
      asked.ranges[i] =
          static_cast<std::uint32_t>(std::ranges::partition_point(keys_, is_below) - keys_.begin());
    }
    return;
  }
  for (std::size_t i = 0; i < asked.size; ++i)
    if (key(i).size() >= common_) asked.heads[i] = head_of(key(i).data());

  if (first_words_.empty()) {
    count_below(
        heads_, [&](std::size_t i) { return asked.heads[i]; }, below);
  } else {
    count_below(
        first_words_, [&](std::size_t i) { return static_cast<word>(asked.heads[i] >> 64); },
        below);
    for (std::size_t i = 0; i < asked.size; ++i)
      below[i] += below[i] < heads_.size() && heads_[below[i]] < asked.heads[i] ? 1 : 0;
  }
  for (std::size_t i = 0; i < asked.size; ++i)
    asked.ranges[i] = static_cast<std::uint32_t>(settle(key(i), asked.heads[i], below[i]));
}

/// `first` is the number of heads below `head`.
TWINFOLD_DETAIL_INLINE std::size_t splitters::settle(std::string_view key, uint128 head,
                                                     std::size_t first) const {
  const auto is_below_key = [key](const std::string& splitter) {
    return !is_not_after(key, unpadded(splitter));
  };
  if (common_prefix(key.data(), keys_[0].data(), std::min(key.size(), common_)) != common_)
    return is_below_key(keys_[0]) ? keys_.size() : 0;
  if (first == keys_.size() || heads_[first] != head || !is_below_key(keys_[first])) return first;

  std::size_t step = 1;  // Ties are few, as a rule.
  while (first + step < keys_.size() && heads_[first + step] == head) step *= 2;
  const auto tied = std::span(keys_).subspan(first, std::min(step, keys_.size() - first));
  return first +
         static_cast<std::size_t>(std::partition_point(tied.begin() + 1, tied.end(), is_below_key) -
                                  tied.begin());
}

}  // namespace twinfold::detail
