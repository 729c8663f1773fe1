#include "engine/collect/cpu/distinct_keys.hpp"

#include <algorithm>
#include <numeric>

namespace twinfold::cpu {

using namespace detail;

void distinct_keys::clear() {
  std::ranges::fill(slots_, empty);
  keys_.clear();
  key_bytes_ = 0;
}

void distinct_keys::grow() {
  slots_.assign(2 * slots_.size(), empty);
  const std::size_t mask = slots_.size() - 1;
  for (std::uint32_t number = 0; number < keys_.size(); ++number) {
    std::size_t at = hash(keys_[number]) & mask;
    while (slots_[at] != empty) at = (at + 1) & mask;
    slots_[at] = number;
  }
}

std::span<const std::uint32_t> distinct_keys::sorted(const key_order& order) {
  sort_by_heads(order.plain);
  sorted_.resize(size());
  for (std::size_t i = 0; i < size(); ++i) sorted_[i] = static_cast<std::uint32_t>(heads_[i].value);
  if (order.by_job != nullptr)
    std::ranges::stable_sort(sorted_, [&](std::uint32_t a, std::uint32_t b) {
      return order.by_job(order.job, key(a), key(b)) < 0;
    });
  return sorted_;
}

// Sorts by the first heads with vector instructions, and then each run of ties by its next heads.
void distinct_keys::sort_by_heads(plain_order order) {
  constexpr std::size_t few = 12;
  struct tie {
    std::span<hwy::K64V64> items;
    std::size_t depth;
  };

  heads_.resize(size());
  for (std::size_t i = 0; i < size(); ++i) heads_[i].value = i;
  for (std::vector<tie> ties{{heads_, 0}}; !ties.empty();) {
    const auto [items, depth] = ties.back();
    ties.pop_back();
    for (hwy::K64V64& item : items)
      item.key = key_head::of(order, key(static_cast<std::uint32_t>(item.value)), depth);
    if (items.size() <= few)
      std::ranges::sort(items, {}, &hwy::K64V64::key);
    else if (std::ranges::any_of(items,
                                 [first = items[0].key](auto each) { return each.key != first; }))
      sort_heads_(items.data(), items.size(), hwy::SortAscending());
    for (std::size_t begin = 0, end = 1; begin < items.size(); begin = end++) {
      while (end < items.size() && items[end].key == items[begin].key) ++end;
      if (end - begin > 1)
        ties.push_back({items.subspan(begin, end - begin), depth + key_head::step});
    }
  }
}

}  // namespace twinfold::cpu
