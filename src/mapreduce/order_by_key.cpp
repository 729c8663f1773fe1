#include <algorithm>

#include "core/clock.hpp"
#include "core/context_state.hpp"
#include "mapreduce/ordered_ranges.hpp"
#include "mapreduce/sort_key.hpp"

namespace twinfold::detail {

std::vector<const word*> order_by_key(group_set& groups, key_order order, const context& ctx) {
  const stopwatch ordering;
  const auto write_key = [order, format = groups.format](const word* entry, byte_buffer& key) {
    const bytes raw = format.key(entry);
    if (order == key_order::by_bytes) {
      append_sortable(key, raw);
    } else {
      char* big_endian = key.extend(raw.size());
      std::ranges::reverse_copy(raw, big_endian);
      if (order == key_order::signed_integer) *big_endian = static_cast<char>(*big_endian ^ 0x80);
    }
    append_sortable(key, entry_format::tag(entry));
  };
  thread_pool& threads = context_state::of(ctx).threads();
  const ordered_ranges ranges(groups, write_key, threads);

  std::vector<const word*> entries;
  entries.reserve(groups.size);
  std::vector<ordered_ranges::workspace> spaces(threads.size());
  std::vector<std::vector<const word*>> sorted(threads.window());
  threads.for_each_in_order(
      ranges.size(),
      [&](std::size_t range, std::size_t seat) {
        std::vector<const word*> originals;
        for (const word* copy : ranges.sorted(range, spaces[seat])) {
          word* entry = range_sorter::original_of(copy);
          std::copy_n(copy, groups.format.key_offset(), entry);  // It may have absorbed repeats.
          originals.push_back(entry);
        }
        sorted[range % sorted.size()] = std::move(originals);
      },
      [&](std::size_t range) {
        const std::vector<const word*>& originals = sorted[range % sorted.size()];
        entries.insert(entries.end(), originals.begin(), originals.end());
      });
  groups.stats.phases.push_back(
      {.phase = "order", .seconds = ordering.seconds(), .groups = entries.size()});
  return entries;
}

}  // namespace twinfold::detail
