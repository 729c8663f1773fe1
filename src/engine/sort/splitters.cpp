#include "engine/sort/splitters.hpp"

#include <algorithm>

namespace twinfold::detail {
namespace {

std::vector<bytes> distinct_of(const std::vector<std::string>& sorted_keys) {
  std::vector<bytes> distinct;
  for (const std::string& key : sorted_keys)
    if (distinct.empty() || distinct.back() != key) distinct.emplace_back(key);
  return distinct;
}

key_order order_of_sort_keys(const entry_order& order) {
  if (!order.is_before) return {plain_order::by_bytes};
  // A key that equals a splitter belongs with those below it, so one comparison will do.
  return {plain_order::by_bytes, &order, [](const void* erased, bytes key, bytes splitter) {
            return static_cast<const entry_order*>(erased)->is_before(splitter, key) ? 1 : -1;
          }};
}

}  // namespace

splitters::splitters(const std::vector<std::string>& sorted_keys, const entry_order& order)
    : order_(order), search_(distinct_of(sorted_keys), order_of_sort_keys(order)) {
  for (std::uint32_t i = 0; i <= sorted_keys.size(); ++i)
    if (i == 0 || i == sorted_keys.size() || sorted_keys[i] != sorted_keys[i - 1])
      counts_below_.push_back(i);
  for (const std::string& key : sorted_keys) longest_ = std::max(longest_, key.size());
}

void splitters::find_ranges(batch& asked) const {
  if (asked.size == 0 || range_count() == 1) return;
  std::array<std::uint32_t, batch::capacity> sizes;
  asked.keys.clear();
  for (std::size_t i = 0; i < asked.size; ++i) {
    const std::size_t start = asked.keys.size();
    order_.write_at_least(asked.entries[i], longest_, asked.keys);
    sizes[i] = static_cast<std::uint32_t>(asked.keys.size() - start);
  }
  asked.keys.room_for(0);  // The search reads past the last key.
  search_.find({asked.keys.data(), sizes.data(), asked.keys.size()}, asked.size,
               asked.ranges.data());
  for (std::uint32_t& range : std::span(asked.ranges).first(asked.size))
    range = counts_below_[range / 2];
}

}  // namespace twinfold::detail
