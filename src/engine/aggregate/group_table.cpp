#include "engine/aggregate/group_table.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace twinfold::detail {
namespace {

constexpr std::size_t batch_size = 256;            // An index into a batch fits a byte.
constexpr std::size_t smallest_group_block = 128;  // In words, as is the next.
constexpr std::size_t largest_group_block = 32 << 10;

}  // namespace

struct group_table::batch {
  std::size_t size = 0;
  std::array<hashed_entry, batch_size> entries;

  std::size_t matched = 0;
  std::array<entry_match, batch_size> matches;
  std::array<std::uint8_t, batch_size> others;  // The indexes of the rest.
};

/// Returns the first entry that is left.
TWINFOLD_DETAIL_INLINE const word* group_table::fill(batch& pairs, const word* next,
                                                     const word* end, const combiner& with) const {
  const entry_format format = with.job.format;
  const key_hasher hasher = with.hasher;
  const std::span<const word> slots = slots_;
  std::size_t size = 0;
  for (; size < batch_size && next != end; ++size, next += format.words(next)) {
    const word hash = hasher(next, format);
    pairs.entries[size] = {next, hash};
    __builtin_prefetch(next + read_ahead);
    __builtin_prefetch(&slots[hash & (slots.size() - 1)]);
  }
  pairs.size = size;
  return next;
}

// Whether a key is at its first probe is a toss-up that a branch would mispredict, so the batch is
// split without one: both lists are written each time, and only one grows.
void group_table::match_first_probes(batch& pairs, entry_format format) const {
  const word* const slots = slots_.data();
  const std::size_t mask = slots_.size() - 1;
  const std::size_t size = pairs.size;

  // Loads that depend on nothing overlap as well as prefetches do, and are never dropped.
  std::array<word, batch_size> first_probes;
  for (std::size_t i = 0; i < size; ++i) first_probes[i] = slots[pairs.entries[i].hash & mask];

  std::array<std::uint8_t, batch_size> likely;
  std::size_t count = 0;
  for (std::size_t i = 0; i < size; ++i) {
    likely[count] = pairs.others[i - count] = static_cast<std::uint8_t>(i);
    count += slot::may_hold(first_probes[i], pairs.entries[i].hash) ? 1 : 0;
  }
  for (std::size_t i = 0; i < count; ++i)
    prefetch_entry(slot::entry(first_probes[likely[i]]), format.words_for(0));
  for (std::size_t i = 0; i < size - count; ++i) {
    const word hash = pairs.entries[pairs.others[i]].hash;
    for (std::size_t at = hash & mask; slots[at] != 0; at = (at + 1) & mask)
      if (slot::may_hold(slots[at], hash))
        prefetch_entry(slot::entry(slots[at]), format.words_for(0));
  }

  std::size_t matched = 0;
  for (std::size_t i = 0, other_count = size - count; i < count; ++i) {
    const entry_match match{slot::entry(first_probes[likely[i]]), pairs.entries[likely[i]].entry};
    if (format.same_key(match.from, match.into)) [[likely]]
      pairs.matches[matched++] = match;
    else
      pairs.others[other_count++] = likely[i];
  }
  pairs.matched = matched;
}

void group_table::merge(batch& pairs, const combiner& with, auto&& take_new) {
  const entry_format format = with.job.format;
  match_first_probes(pairs, format);

  word* const slots = slots_.data();
  const std::size_t mask = slots_.size() - 1;
  entry_match* next = pairs.matches.data() + pairs.matched;
  for (const std::size_t index : std::span(pairs.others).first(pairs.size - pairs.matched)) {
    const auto [entry, hash] = pairs.entries[index];
    for (std::size_t at = hash & mask;; at = (at + 1) & mask) {
      const word held = slots[at];
      if (held == 0) {
        take_new(slots[at], hashed_entry{entry, hash});
        break;
      }
      if (slot::may_hold(held, hash) && format.same_key(entry, slot::entry(held))) {
        *next++ = {slot::entry(held), entry};
        break;
      }
    }
  }
  with.job.combine(with.job.job, format, {pairs.matches.data(), next});
}

void group_table::merge(std::span<const word> entries, const combiner& with, memory_pool& pool) {
  const entry_format format = with.job.format;
  batch pairs;
  for (const word *next = entries.data(), *end = next + entries.size(); next != end;) {
    const std::size_t most = static_cast<std::size_t>(end - next) / format.words_for(0);
    reserve(size_ + std::min(most, batch_size), with, pool);
    next = fill(pairs, next, end, with);
    merge(pairs, with, [&](word& empty, hashed_entry pair) {
      empty = slot::make(pair.hash, copy_in(pair.entry, format.words(pair.entry), pool));
    });
  }
}

void group_table::merge_known(std::span<const word> entries, const combiner& with,
                              entry_writer& overflow) {
  const auto set_aside = [&](const word* entry) { overflow.add_copy(entry, with.job.format); };
  if (size_ == 0) return for_each_entry(entries, with.job.format, set_aside);
  batch pairs;
  for (const word *next = entries.data(), *end = next + entries.size(); next != end;) {
    next = fill(pairs, next, end, with);
    merge(pairs, with, [&](word& /*empty*/, hashed_entry pair) { set_aside(pair.entry); });
  }
}

void group_table::clear(memory_pool& pool) {
  for (const entry_block& block : blocks_) pool.release(block.space);
  blocks_.clear();
  std::ranges::fill(slots_, 0);
  size_ = 0;
  words_ = 0;
}

const word* group_table::copy_in(const word* entry, std::size_t words, memory_pool& pool) {
  if (blocks_.empty() || blocks_.back().space.size() - blocks_.back().used < words + copy_slack) {
    const std::size_t usual = std::clamp(words_ / 16, smallest_group_block, largest_group_block);
    blocks_.push_back({pool.allocate(std::max(words + copy_slack, usual)), 0});
  }
  entry_block& last = blocks_.back();
  word* copy = last.space.data() + last.used;
  prefetch_line(copy + 32);  // For the entries that follow.
  copy_entry(copy, entry, words);
  last.used += words;
  words_ += words;
  ++size_;
  return copy;
}

void group_table::reserve(std::size_t groups, const combiner& with, memory_pool& pool) {
  const std::size_t count = std::bit_ceil(2 * groups);
  if (count <= slots_.size()) return;
  pool.release(std::exchange(slots_, pool.allocate(count)));
  std::ranges::fill(slots_, 0);

  std::array<hashed_entry, batch_size> moving;
  std::size_t waiting = 0;
  const auto place_batch = [&] {
    for (const hashed_entry& moved : std::span(moving).first(std::exchange(waiting, 0))) {
      std::size_t at = moved.hash & (count - 1);
      while (slots_[at] != 0) at = (at + 1) & (count - 1);
      slots_[at] = slot::make(moved.hash, moved.entry);
    }
  };
  for (const entry_block& each : blocks_) {
    for_each_entry(each.entries(), with.job.format, [&](const word* entry) {
      moving[waiting] = {entry, with.hash(entry)};
      prefetch_line(&slots_[moving[waiting].hash & (count - 1)]);
      if (++waiting == batch_size) place_batch();
    });
  }
  place_batch();
}

}  // namespace twinfold::detail
