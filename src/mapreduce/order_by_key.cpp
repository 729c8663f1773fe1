#include "mapreduce/order_by_key.hpp"

#include <algorithm>
#include <numeric>

#include "mapreduce/ordered_ranges.hpp"
#include "mapreduce/sort_key.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t entries_per_task = 1 << 14;

std::vector<const word*> in_plain_order(const group_set& groups, plain_order order,
                                        thread_pool& threads) {
  const auto write_key = [order, format = groups.format](const word* entry, byte_buffer& key) {
    const bytes raw = format.key(entry);
    if (order == plain_order::by_bytes) {
      append_sortable(key, raw);
    } else {
      char* big_endian = key.extend(raw.size());
      std::ranges::reverse_copy(raw, big_endian);
      if (order == plain_order::signed_integer) *big_endian = static_cast<char>(*big_endian ^ 0x80);
    }
    append_sortable(key, entry_format::tag(entry));
  };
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
  return entries;
}

void stable_sort(std::vector<const word*>& entries, thread_pool& threads, const auto& is_before) {
  const auto at = [&](std::size_t index) {
    return entries.data() + std::min(index, entries.size());
  };
  threads.for_each(divide_up(entries.size(), entries_per_task), [&](std::size_t task) {
    std::stable_sort(at(task * entries_per_task), at((task + 1) * entries_per_task), is_before);
  });
  for (std::size_t run = entries_per_task; run < entries.size(); run *= 2)
    threads.for_each(divide_up(entries.size(), 2 * run), [&](std::size_t task) {
      const std::size_t first = 2 * run * task;
      std::inplace_merge(at(first), at(first + run), at(first + 2 * run), is_before);
    });
}

table table_of(std::span<const word* const> entries, const erased_job& job, thread_pool& threads) {
  const std::size_t count = entries.size();
  const std::size_t tasks = divide_up(count, entries_per_task);
  const auto for_each_entry = [&](auto&& visit) {
    threads.for_each(tasks, [&](std::size_t task) {
      const std::size_t end = std::min(count, (task + 1) * entries_per_task);
      for (std::size_t i = task * entries_per_task; i < end; ++i) {
        __builtin_prefetch(entries[std::min(i + 16, end - 1)]);
        visit(i, entries[i]);
      }
    });
  };

  table made;
  const std::size_t width = job.pairs.value_width;
  made.view = {.size = count,
               .keys = {job.pairs.key_width},
               .values = made.allocate_column(width, count, count * width),
               .tags = allocate_on_host<std::uint32_t>(made.memory, count)};
  raw_column& keys = made.view.keys;
  if (keys.varies()) {
    keys.offsets = allocate_on_host<index_t>(made.memory, count + 1);
    for_each_entry([&](std::size_t i, const word* entry) {
      keys.offsets[i + 1] = static_cast<index_t>(entry_format::key_size(entry));
    });
    std::partial_sum(keys.offsets, keys.offsets + count + 1, keys.offsets);
  }
  made.extent = {count, keys.start_of(count), count * width};
  keys.data = allocate_on_host<char>(made.memory, made.extent.key_bytes);
  for_each_entry([&](std::size_t i, const word* entry) {
    copy_item(keys.data + keys.start_of(i), job.format.key(entry));
    copy_item(made.view.values.data + i * width,
              {reinterpret_cast<const char*>(entry_format::value(entry)), width});
    made.view.tags[i] = entry_format::tag(entry);
  });
  return made;
}

}  // namespace

table order_by_key(const group_set& groups, const erased_job& job, thread_pool& threads) {
  std::vector<const word*> entries = in_plain_order(groups, job.order.plain, threads);
  if (job.order.by_job != nullptr)
    stable_sort(entries, threads, [&](const word* a, const word* b) {
      return job.order.by_job(job.job, job.format.key(a), job.format.key(b)) < 0;
    });
  return table_of(entries, job, threads);
}

}  // namespace twinfold::detail
