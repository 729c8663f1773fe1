#include "mapreduce/partitions.hpp"

#include <algorithm>
#include <cstring>

namespace twinfold::detail {

std::size_t partitions::distribute(std::span<const word> block, scratch& space) const {
  std::size_t entries = 0;
  for_each_entry(block, with_.job.format, [&](const word* entry) {
    const word hash = with_.hash(entry);
    space.by_partition[hash >> (64 - hash_bits)].push_back({entry, hash});
    ++entries;
  });
  return entries;
}

// Each visitor starts somewhere else and first passes over what is locked, so no queue forms.
void partitions::for_each_locked(scratch& space, auto&& work) {
  const std::size_t first = visits_++ * 97;
  for (const bool may_wait : {false, true}) {
    for (std::size_t i = first; i < first + count; ++i) {
      std::vector<hashed_entry>& entries = space.by_partition[i % count];
      if (entries.empty()) continue;
      std::unique_lock lock(partitions_[i % count].mutex, std::try_to_lock);
      if (!lock && !may_wait) continue;
      if (!lock) lock.lock();
      work(partitions_[i % count].table, entries);
      entries.clear();
    }
  }
}

std::size_t partitions::merge(std::span<const std::span<const word>> blocks, scratch& space,
                              memory_pool& pool) {
  std::size_t entry_count = 0;
  for (const auto block : blocks) entry_count += distribute(block, space);
  for_each_locked(space, [&](group_table& table, std::span<const hashed_entry> entries) {
    table.merge(entries, with_, pool);
  });
  return entry_count;
}

void partitions::merge_distinct(std::span<word> block, scratch& space) {
  space.unknown.clear();
  const std::size_t entry_count = distribute(block, space);
  for_each_locked(space, [&](group_table& table, std::span<const hashed_entry> entries) {
    table.merge_known(entries, with_, space.unknown);
  });

  if (space.unknown.size() < entry_count) {
    std::ranges::sort(space.unknown);
    std::size_t used = 0;
    for (const word* entry : space.unknown) {
      const std::size_t words = with_.job.format.words(entry);
      std::memmove(block.data() + used, entry, words * sizeof(word));
      used += words;
    }
    block = block.first(used);
  }
  if (block.empty()) return;
  const std::lock_guard lock(kept_mutex_);
  kept_blocks_.emplace_back(block);
  kept_size_ += space.unknown.size();
}

std::size_t partitions::table_size() const {
  std::size_t size = 0;
  for (const partition& each : partitions_) size += each.table.size();
  return size;
}

void partitions::list_groups(group_set& groups) const {
  groups.blocks = kept_blocks_;
  for (const partition& each : partitions_)
    for (const auto block : each.table.blocks()) groups.blocks.push_back(block);
  groups.size = kept_size_ + table_size();
}

}  // namespace twinfold::detail
