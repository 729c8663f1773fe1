#include "mapreduce/group_table.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

namespace twinfold::detail {
namespace {

constexpr std::size_t batch_size = 128;
constexpr std::size_t groups_that_stay_cached = 2048;
constexpr std::size_t smallest_block = 128;  // In words, as is the next.
constexpr std::size_t largest_block = 32 << 10;

std::size_t slots_for(std::size_t groups, bool spare) {
  const std::size_t wanted = spare ? std::max(std::min(8 * groups, std::size_t{1} << 15),
                                              std::min(4 * groups, std::size_t{1} << 18))
                                   : 0;
  return std::bit_ceil(std::max(wanted, 2 * groups));
}

void prefetch_entry(const word* entry, entry_format format) {
  __builtin_prefetch(entry);
  __builtin_prefetch(entry + format.key_offset() + 1);
}

}  // namespace

std::vector<std::span<const word>> group_table::blocks() const {
  std::vector<std::span<const word>> filled;
  for (const block& each : blocks_) filled.emplace_back(each.space.first(each.used));
  return filled;
}

void group_table::prefetch(std::span<const hashed_entry> batch, entry_format format) const {
  const std::size_t mask = slots_.size() - 1;
  for (const hashed_entry& pair : batch) __builtin_prefetch(&slots_[pair.hash & mask]);
  for (const hashed_entry& pair : batch) {
    const word held = slots_[pair.hash & mask];
    // No branch: prefetching the pair itself is of use where the slot is not.
    prefetch_entry(slot::may_hold(held, pair.hash) ? slot::entry(held) : pair.entry, format);
  }
  asm volatile("");  // Or GCC finds that this function has no effect, and drops the call.
}

template <class OnAbsent>
void group_table::look_up(std::span<const hashed_entry> entries, const combiner& with,
                          OnAbsent on_absent) {
  const entry_format format = with.job.format;
  word* const slots = slots_.data();
  const std::size_t mask = slots_.size() - 1;
  std::array<entry_match, batch_size> matches;
  while (!entries.empty()) {
    const auto batch = entries.first(std::min(batch_size, entries.size()));
    entries = entries.subspan(batch.size());
    if (!spare_slots_ || size_ > groups_that_stay_cached) prefetch(batch, format);

    std::size_t matched = 0;
    for (const hashed_entry pair : batch) {
      for (std::size_t at = pair.hash & mask;; at = (at + 1) & mask) {
        const word held = slots[at];
        if (held == 0) {
          on_absent(pair, slots[at]);
          break;
        }
        if (slot::may_hold(held, pair.hash) && format.same_key(slot::entry(held), pair.entry))
            [[likely]] {
          matches[matched++] = {slot::entry(held), pair.entry};
          break;
        }
      }
    }
    with.job.combine(with.job.job, format, std::span(matches).first(matched));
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
  for (const block& each : blocks_) {
    for_each_entry(each.space.first(each.used), with.job.format, [&](const word* entry) {
      const word hash = with.hash(entry);
      std::size_t at = hash & (count - 1);
      while (slots_[at] != 0) at = (at + 1) & (count - 1);
      slots_[at] = slot::make(hash, entry);
    });
  }
}

void group_table::clear(memory_pool& pool) {
  for (const block& each : blocks_) pool.release(each.space);
  blocks_.clear();
  std::ranges::fill(slots_, 0);
  size_ = 0;
  words_ = 0;
}

}  // namespace twinfold::detail
