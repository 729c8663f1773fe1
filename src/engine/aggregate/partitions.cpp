#include "engine/aggregate/partitions.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace twinfold::detail {
namespace {

// In words. Blocks start small, so that a job with few groups touches little memory.
constexpr std::size_t smallest_block = 64;
constexpr std::size_t largest_block = 1 << 10;
constexpr std::size_t cached_table_words = 32 << 10;

constexpr std::size_t sampled_partitions = 8;
constexpr std::size_t least_sampled_groups = 2048;
constexpr std::size_t groups_per_rare_repeat = 8;

}  // namespace

bool partitions::repeats_are_rare() const {
  const std::size_t groups = sampled_groups_;
  return groups >= least_sampled_groups &&
         sampled_pairs_ <= groups + groups / groups_per_rare_repeat;
}

void partitions::keep(std::span<const word> block) {
  const std::lock_guard lock(kept_mutex_);
  kept_blocks_.push_back(block);
}

std::size_t partitions::size() const {
  std::size_t size = kept_size_;
  for (const partition& each : partitions_) size += each.table.size() + each.unmerged.size;
  return size;
}

bool partitions::has_merged_all() const {
  return kept_blocks_.empty() && std::ranges::all_of(partitions_, [](const partition& each) {
           return each.unmerged.size == 0;
         });
}

void partitions::list_groups(group_set& groups) const {
  groups.blocks.assign(kept_blocks_.begin(), kept_blocks_.end());
  for (const partition& each : partitions_)
    for (const auto* blocks : {&each.table.blocks(), &each.unmerged.blocks})
      for (const entry_block& block : *blocks) groups.blocks.emplace_back(block.entries());
  groups.size = size();
}

TWINFOLD_DETAIL_INLINE void partitions::inlet::add(hashed_entry pair, entry_format format) {
  const std::size_t index = pair.hash >> (64 - hash_bits);
  const std::size_t words = format.words(pair.entry);
  filling_block& block = filling_[index];
  if (words > static_cast<std::size_t>(block.limit - block.cursor)) [[unlikely]]
    if (!make_room(index, words)) return overflow_.add_copy(pair.entry, format);
  word* copy = std::exchange(block.cursor, block.cursor + words);
  ++block.size;
  prefetch_entry(copy + words + copy_slack, words);  // These are more streams than a core follows.
  copy_entry(copy, pair.entry, words);
}

bool partitions::inlet::skips_tables() const {
  return shared_.budget_.is_full() && shared_.repeats_are_rare();
}

void partitions::inlet::add(std::span<const hashed_entry> entries) {
  const entry_format format = shared_.with_.job.format;
  if (skips_tables())
    for (const hashed_entry pair : entries) overflow_.add_copy(pair.entry, format);
  else
    for (const hashed_entry pair : entries) add(pair, format);
}

std::size_t partitions::inlet::add(std::span<const word> block) {
  const combiner with = shared_.with_;
  std::size_t entries = 0;
  const bool skips = skips_tables();
  for_each_entry(block, with.job.format, [&](const word* entry) {
    skips ? overflow_.add_copy(entry, with.job.format)
          : add({entry, with.hash(entry)}, with.job.format);
    ++entries;
  });
  return entries;
}

bool partitions::inlet::make_room(std::size_t index, std::size_t words) {
  // All its blocks together take up to a third of its scratch.
  const std::size_t largest =
      std::clamp(std::bit_floor(shared_.budget_.scratch_per_thread() / (3 * count * sizeof(word))),
                 smallest_block, largest_block);
  const memory_budget& budget = shared_.budget_;
  if (words + copy_slack > largest &&
      (budget.is_full() || budget.is_long_entry(words * sizeof(word))))
    return false;
  const std::size_t usual = std::clamp(2 * filling_[index].space.size(), smallest_block, largest);
  hand_over(index);
  const std::span<word> space = pool_.allocate(std::max(usual, words + copy_slack));
  filling_[index] = {space.data(), space.data() + space.size() - copy_slack, 0, space};
  return true;
}

void partitions::inlet::flush() {
  for (std::size_t index = 0; index < count; ++index)
    if (filling_[index].size != 0) hand_over(index);
}

void partitions::inlet::hand_over(std::size_t index) {
  const filling_block full = std::exchange(filling_[index], {});
  if (full.size == 0) return;
  partition& target = shared_.partitions_[index];
  const auto used = static_cast<std::size_t>(full.cursor - full.space.data());
  if (shared_.budget_.is_full()) {
    const std::lock_guard merging(target.table_mutex);
    target.table.merge_known(full.space.first(used), shared_.with_, overflow_);
    return pool_.release(full.space);
  }
  std::unique_lock adding(target.backlog_mutex);
  target.unmerged.blocks.push_back({full.space, used});
  target.unmerged.size += full.size;
  const std::size_t waiting = target.unmerged.words += used;
  adding.unlock();

  if (index >= sampled_partitions &&
      (waiting < target.words_worth_merging || shared_.repeats_are_rare()))
    return;
  std::unique_lock merging(target.table_mutex, std::try_to_lock);
  if (!merging && waiting > 2 * cached_table_words) merging.lock();
  if (merging) merge_unmerged(index);
}

void partitions::inlet::settle(std::size_t index, bool may_stay) {
  if (!may_stay || !shared_.repeats_are_rare()) merge_unmerged(index);
}

void partitions::inlet::merge_unmerged(std::size_t index) {
  partition& target = shared_.partitions_[index];
  std::unique_lock taking(target.backlog_mutex);
  const backlog taken = std::exchange(target.unmerged, {});
  taking.unlock();

  const std::size_t groups_before = target.table.size();
  for (const entry_block& block : taken.blocks) {
    if (shared_.budget_.is_full())
      target.table.merge_known(block.entries(), shared_.with_, overflow_);
    else
      target.table.merge(block.entries(), shared_.with_, pool_);
    pool_.release(block.space);
  }
  if (index < sampled_partitions) {
    shared_.sampled_pairs_ += taken.size;
    shared_.sampled_groups_ += target.table.size() - groups_before;
  }
  // Merging about half as much as the table holds uses many of its lines twice for one load. The
  // partitions differ in this, so that they do not all hold their most at the same time.
  target.words_worth_merging =
      std::min(target.table.entry_words(), cached_table_words) * (count / 2 + index) / (2 * count);
}

}  // namespace twinfold::detail
