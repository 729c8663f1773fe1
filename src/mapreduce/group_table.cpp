#include "mapreduce/group_table.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

namespace twinfold::detail {
namespace {

constexpr std::size_t batch_size = 256;      // An index into a batch fits a byte.
constexpr std::size_t smallest_block = 128;  // In words, as is the next.
constexpr std::size_t largest_block = 32 << 10;

std::size_t slots_for(std::size_t groups, bool spare) {
  const std::size_t wanted = spare ? std::max(std::min(8 * groups, std::size_t{1} << 15),
                                              std::min(4 * groups, std::size_t{1} << 18))
                                   : 0;
  return std::bit_ceil(std::max(wanted, 2 * groups));
}

// For writing, since the line may be in another core's cache. The builtin would be a plain
// prefetch on x86 unless the build named a processor, and GCC drops a function of nothing else.
void prefetch_line(const word* address) {
#ifdef __x86_64__
  asm volatile("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
  asm volatile("");
#endif
}

void prefetch_entry(const word* entry, std::size_t words) {
  prefetch_line(entry);
  prefetch_line(entry + words - 1);
  if (words > 9) prefetch_line(entry + words / 2);
}

}  // namespace

struct group_table::batch_lists {
  std::array<entry_match, batch_size> matches;
  std::size_t matched;
  std::array<hashed_entry, batch_size> others;
};

std::vector<std::span<const word>> group_table::blocks() const {
  std::vector<std::span<const word>> filled;
  for (const block& each : blocks_) filled.emplace_back(each.space.first(each.used));
  return filled;
}

// For a table beyond the cache. Whether a key is at its first probe is a toss-up that a branch
// would mispredict, so the batch is split without one. Returns the entries that were not.
std::span<const hashed_entry> group_table::match_first_probes(std::span<const hashed_entry> batch,
                                                              entry_format format,
                                                              batch_lists& lists) const {
  const word* const slots = slots_.data();
  const std::size_t mask = slots_.size() - 1;
  const std::size_t words = format.words_for(0);
  // Loads that depend on nothing overlap as well as prefetches do, and are never dropped.
  std::array<word, batch_size> first_probes;
  for (std::size_t i = 0; i < batch.size(); ++i) first_probes[i] = slots[batch[i].hash & mask];

  // Both lists are written each time, and only one grows.
  entry_match* const likely = lists.matches.data();
  std::array<std::uint8_t, batch_size> likely_indexes;
  std::array<std::uint8_t, batch_size> other_indexes;
  std::size_t likely_count = 0;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const word hash = batch[i].hash;
    const word held = first_probes[i];
    likely[likely_count].into = slot::entry(held);
    likely_indexes[likely_count] = static_cast<std::uint8_t>(i);
    other_indexes[i - likely_count] = static_cast<std::uint8_t>(i);
    likely_count +=
        static_cast<std::size_t>(held != 0) & static_cast<std::size_t>(slot::may_hold(held, hash));
  }

  for (std::size_t i = 0; i < likely_count; ++i) prefetch_entry(likely[i].into, words);
  for (const hashed_entry& pair : batch) __builtin_prefetch(pair.entry + format.key_offset());

  std::size_t other_count = 0;
  for (; other_count < batch.size() - likely_count; ++other_count) {
    const hashed_entry& pair = batch[other_indexes[other_count]];
    lists.others[other_count] = pair;
    for (std::size_t at = pair.hash & mask; slots[at] != 0; at = (at + 1) & mask)
      if (slot::may_hold(slots[at], pair.hash)) prefetch_entry(slot::entry(slots[at]), words);
  }

  std::size_t matched = 0;
  for (std::size_t i = 0; i < likely_count; ++i) {
    const hashed_entry& pair = batch[likely_indexes[i]];
    if (word* entry = likely[i].into; format.same_key(entry, pair.entry)) [[likely]]
      likely[matched++] = {entry, pair.entry};
    else
      lists.others[other_count++] = pair;
  }
  lists.matched = matched;
  return std::span(lists.others).first(other_count);
}

template <class OnAbsent>
void group_table::look_up(std::span<const hashed_entry> entries, const combiner& with,
                          OnAbsent on_absent) {
  const entry_format format = with.job.format;
  word* const slots = slots_.data();
  const std::size_t mask = slots_.size() - 1;
  batch_lists lists;
  while (!entries.empty()) {
    auto batch = entries.first(std::min(batch_size, entries.size()));
    entries = entries.subspan(batch.size());
    lists.matched = 0;
    if (!stays_cached()) batch = match_first_probes(batch, format, lists);

    entry_match* next = lists.matches.data() + lists.matched;
    for (const hashed_entry& pair : batch) {
      for (std::size_t at = pair.hash & mask;; at = (at + 1) & mask) {
        const word held = slots[at];
        if (held == 0) {
          on_absent(pair, slots[at]);
          break;
        }
        if (slot::may_hold(held, pair.hash) && format.same_key(slot::entry(held), pair.entry))
            [[likely]] {
          *next++ = {slot::entry(held), pair.entry};
          break;
        }
      }
    }
    with.job.combine(with.job.job, format, {lists.matches.data(), next});
  }
}

void group_table::merge(std::span<const hashed_entry> entries, const combiner& with,
                        memory_pool& pool) {
  reserve(size_ + entries.size(), with, pool);
  look_up(entries, with, [&](hashed_entry pair, word& free_slot) {
    free_slot = slot::make(pair.hash, copy_in(pair.entry, with.job.format.words(pair.entry), pool));
  });
}

void group_table::merge_known(std::span<const hashed_entry> entries, const combiner& with,
                              std::vector<const word*>& rest) {
  const auto pass_on = [&](hashed_entry pair, auto&&...) { rest.push_back(pair.entry); };
  if (size_ == 0)
    std::ranges::for_each(entries, pass_on);
  else
    look_up(entries, with, pass_on);
}

const word* group_table::copy_in(const word* entry, std::size_t words, memory_pool& pool) {
  if (blocks_.empty() || blocks_.back().space.size() - blocks_.back().used < words) {
    const std::size_t usual = std::clamp(words_ / 4, smallest_block, largest_block);
    blocks_.push_back({pool.allocate(std::max(words, usual)), 0});
  }
  block& last = blocks_.back();
  word* copy = last.space.data() + last.used;
  prefetch_line(copy + 32);  // For the entries that follow.
  std::memcpy(copy, entry, words * sizeof(word));
  last.used += words;
  words_ += words;
  ++size_;
  return copy;
}

void group_table::reserve(std::size_t groups, const combiner& with, memory_pool& pool) {
  const std::size_t count = slots_for(groups, spare_slots_);
  if (count <= slots_.size()) return;
  pool.release(std::exchange(slots_, pool.allocate(count)));
  std::ranges::fill(slots_, 0);

  std::array<hashed_entry, batch_size> batch;
  std::size_t waiting = 0;
  const auto place_batch = [&] {
    for (const hashed_entry& moved : std::span(batch).first(std::exchange(waiting, 0))) {
      std::size_t at = moved.hash & (count - 1);
      while (slots_[at] != 0) at = (at + 1) & (count - 1);
      slots_[at] = slot::make(moved.hash, moved.entry);
    }
  };
  for (const block& each : blocks_) {
    for_each_entry(each.space.first(each.used), with.job.format, [&](const word* entry) {
      batch[waiting] = {entry, with.hash(entry)};
      prefetch_line(&slots_[batch[waiting].hash & (count - 1)]);
      if (++waiting == batch_size) place_batch();
    });
  }
  place_batch();
}

void group_table::clear(memory_pool& pool) {
  for (const block& each : blocks_) pool.release(each.space);
  blocks_.clear();
  std::ranges::fill(slots_, 0);
  size_ = 0;
  words_ = 0;
}

}  // namespace twinfold::detail
