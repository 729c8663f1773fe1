// Nearly every key is placed by a binary search on 16 of its bytes. The searches of a batch have no
// branches and go in step, so each waits for its load while the others work.
#include "mapreduce/splitters.hpp"

#include <algorithm>
#include <utility>

namespace twinfold::detail {
namespace {

constexpr std::size_t head_size = 16;

}  // namespace

splitters::splitters(std::vector<std::string> sorted_keys) : keys_(std::move(sorted_keys)) {
  if (keys_.empty()) return;
  common_.assign(keys_.front().begin(), std::ranges::mismatch(keys_.front(), keys_.back()).in1);
  for (std::string key : keys_) heads_.push_back(head_of(key.append(head_size, '\0').data()));
}

uint128 splitters::head_of(const char* key) const {
  key += common_.size();
  return uint128{__builtin_bswap64(load_word(key))} << 64 | __builtin_bswap64(load_word(key + 8));
}

void splitters::find_ranges(batch& asked, const sort_key_writer& write_key) const {
  asked.ranges.fill(0);
  if (keys_.empty()) return;

  std::array<std::size_t, batch::capacity + 1> starts{};
  asked.keys.clear();
  for (std::size_t i = 0; i < asked.size; ++i) {
    write_key(asked.entries[i], asked.keys);
    std::memset(asked.keys.extend(head_size), 0, head_size);
    starts[i + 1] = asked.keys.size();
  }
  std::array<std::string_view, batch::capacity> keys;
  std::array<uint128, batch::capacity> heads{};
  for (std::size_t i = 0; i < asked.size; ++i) {
    keys[i] = {asked.keys.data() + starts[i], starts[i + 1] - starts[i] - head_size};
    if (keys[i].size() >= common_.size()) heads[i] = head_of(keys[i].data());
  }

  for (std::size_t count = heads_.size(); count > 1; count -= count / 2) {
    for (std::size_t i = 0; i < batch::capacity; ++i) {
      const std::size_t is_above = heads_[asked.ranges[i] + count / 2 - 1] < heads[i] ? 1 : 0;
      asked.ranges[i] += count / 2 & (0 - is_above);
    }
  }
  for (std::size_t i = 0; i < asked.size; ++i)
    asked.ranges[i] =
        settle(keys[i], heads[i], asked.ranges[i] + (heads_[asked.ranges[i]] < heads[i] ? 1 : 0));
}

/// `first` is the number of heads below `head`.
std::size_t splitters::settle(std::string_view key, uint128 head, std::size_t first) const {
  if (const int side = key.compare(0, common_.size(), common_); side != 0)
    return side < 0 ? 0 : keys_.size();
  if (first == keys_.size() || heads_[first] != head || key <= keys_[first]) return first;

  std::size_t step = 1;  // Ties are few, as a rule.
  while (first + step < keys_.size() && heads_[first + step] == head) step *= 2;
  const auto tied = std::span(keys_).subspan(first, std::min(step, keys_.size() - first));
  return first + static_cast<std::size_t>(std::lower_bound(tied.begin() + 1, tied.end(), key) -
                                          tied.begin());
}

}  // namespace twinfold::detail
