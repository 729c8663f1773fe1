#include "mapreduce/ordered_ranges.hpp"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

#include "mapreduce/entries.hpp"
#include "mapreduce/splitters.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t smallest_range = 2 << 10;
constexpr std::size_t most_ranges = 8 << 10;
constexpr std::size_t samples_per_range = 8;
constexpr std::size_t shares_per_thread = 4;
constexpr std::size_t most_entries_in_a_share = 1 << 20;
constexpr std::size_t longest_entry_worth_moving = 32;  // In words.
constexpr std::size_t entries_per_run = 16;
constexpr std::size_t fewest_ranges_worth_moving = 128;  // Fewer fit the last cache.

// The hash spreads keys over the blocks, so some of the blocks make a fair sample.
std::vector<std::string> sample_keys(const group_set& groups, const sort_key_writer& write_key,
                                     std::size_t ranges, thread_pool& threads) {
  if (ranges <= 1) return {};
  const std::size_t block_step = groups.blocks.size() > 1024 ? 7 : 1;
  const std::size_t entry_step = groups.size / (ranges * samples_per_range * block_step) + 1;
  const auto shares = share_out(groups, threads);
  std::vector<std::vector<const word*>> found(shares.size());
  threads.for_each(shares.size(), [&](std::size_t index) {
    std::size_t until_next = index * entry_step / shares.size();
    for (std::size_t i = index % block_step; i < shares[index].size(); i += block_step) {
      for_each_entry(shares[index][i], groups.format, [&](const word* entry) {
        if (until_next-- != 0) return;
        found[index].push_back(entry);
        until_next = entry_step - 1;
      });
    }
  });

  std::vector<const word*> sample;
  for (const auto& some : found) sample.insert(sample.end(), some.begin(), some.end());
  range_sorter sorter;
  const auto sorted = sorter.sort(sample, groups, write_key);
  std::vector<std::string> keys;
  byte_buffer key;
  for (std::size_t i = samples_per_range; i < sorted.size(); i += samples_per_range) {
    key.clear();
    write_key(sorted[i], key);
    keys.emplace_back(key.view());
  }
  return keys;
}

/// Shortens the first of `keys` with each prefix to that prefix. Returns which are left whole.
std::vector<bool> end_ranges_at_prefixes(std::vector<std::string>& keys, const auto& prefix_of) {
  std::vector<bool> is_whole(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const std::size_t size = prefix_of(keys[i]);
    is_whole[i] = i != 0 && keys[i - 1].starts_with(std::string_view(keys[i]).substr(0, size));
    if (!is_whole[i]) keys[i].resize(size);
  }
  return is_whole;
}

std::vector<std::span<const std::span<const word>>> cut_into_shares(const group_set& groups,
                                                                    std::size_t count) {
  std::size_t total = 0;
  for (const auto block : groups.blocks) total += block.size();

  std::vector<std::span<const std::span<const word>>> shares;
  auto begin = groups.blocks.begin();
  std::size_t words = 0;
  for (auto block = begin; block != groups.blocks.end();) {
    words += (block++)->size();
    if (words * count >= total * (shares.size() + 1))
      shares.emplace_back(std::exchange(begin, block), block);
  }
  return shares;
}

/// Gives the places of a share's usual entries to the same entries in the order of `by_range`, and
/// updates that. Those of any other size stay. `placed` has them all in the order of their blocks.
void move_together(std::span<const word*> by_range, std::span<const word> placed,
                   entry_format format, std::vector<word>& copies) {
  const std::size_t words = format.words(slot::entry(placed[placed.size() / 2]));
  if (words > longest_entry_worth_moving) return;
  copies.resize(std::max(copies.size(), placed.size() * words + copy_slack));
  word* copy = copies.data();
  for (std::size_t i = 0; i < by_range.size(); ++i) {
    prefetch_entry(by_range[std::min(i + entries_per_run, by_range.size() - 1)], words);
    if (format.words(by_range[i]) != words) continue;
    copy_entry(copy, by_range[i], words);
    copy += words;
    by_range[i] = nullptr;
  }

  copy = copies.data();
  auto moved = by_range.begin();
  for (const word item : placed) {
    word* place = slot::entry(item);
    if (format.words(place) != words) continue;
    std::memcpy(place, copy, 2 * sizeof(word));  // Not `copy_entry`, which would overrun.
    for (std::size_t at = words % 2; at < words; at += 2) {
      std::memcpy(place + at, copy + at, 2 * sizeof(word));
      asm("" : "+r"(at));
    }
    copy += words;
    while (*moved != nullptr) ++moved;
    *moved++ = place;
  }
}

}  // namespace

std::vector<std::span<const std::span<const word>>> share_out(const group_set& groups,
                                                              const thread_pool& threads) {
  return cut_into_shares(groups, std::min(groups.size / smallest_range + 1,
                                          std::max(threads.size() * shares_per_thread,
                                                   groups.size / most_entries_in_a_share)));
}

ordered_ranges::ordered_ranges(const group_set& groups, sort_key_writer write_key,
                               thread_pool& threads, const range_options& options)
    : groups_(groups), write_key_(std::move(write_key)) {
  std::vector<std::string> keys =
      sample_keys(groups, write_key_, std::min(groups.size / smallest_range, most_ranges), threads);
  if (options.prefix_of) cuts_ = end_ranges_at_prefixes(keys, options.prefix_of);
  const splitters bounds(std::move(keys));
  range_count_ = bounds.range_count();

  const bool moves = options.may_move_entries && range_count_ >= fewest_ranges_worth_moving;
  const auto blocks =
      moves ? cut_into_shares(groups, groups.size / (entries_per_run * range_count_) + 1)
            : share_out(groups, threads);
  shares_.resize(blocks.size());
  share_tasks(blocks.size(), threads, [&](std::size_t /*seat*/) {
    return
        [&, placed = std::vector<word>(), copies = std::vector<word>()](std::size_t index) mutable {
          placed.clear();
          placed.reserve(groups.size / blocks.size() * 5 / 4);
          shares_[index] = place_in_ranges(blocks[index], bounds, placed);
          if (moves && !placed.empty())
            move_together(shares_[index].entries, placed, groups.format, copies);
        };
  });
}

ordered_ranges::share ordered_ranges::place_in_ranges(std::span<const std::span<const word>> blocks,
                                                      const splitters& bounds,
                                                      std::vector<word>& placed) const {
  std::vector<std::uint32_t> starts(range_count_ + 1);
  splitters::batch waiting;
  const auto place_waiting = [&] {
    bounds.find_ranges(waiting, write_key_);
    for (std::size_t i = 0; i < waiting.size; ++i) {
      // A range's number fits where a slot keeps its hash.
      placed.push_back(
          slot::moved(word{waiting.ranges[i]} << slot::address_bits, waiting.entries[i]));
      ++starts[waiting.ranges[i]];
    }
    waiting.size = 0;
  };
  for (const auto block : blocks) {
    for_each_entry(block, groups_.format, [&](const word* entry) {
      waiting.entries[waiting.size++] = entry;
      if (waiting.size == waiting.entries.size()) place_waiting();
    });
  }
  place_waiting();
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<const word*> entries(placed.size());
  for (const word item : placed) entries[--starts[item >> slot::address_bits]] = slot::entry(item);
  return {std::move(entries), std::move(starts)};
}

std::size_t ordered_ranges::entries_in(std::size_t range) const {
  std::size_t count = 0;
  for (const share& each : shares_)
    count += each.range_starts[range + 1] - each.range_starts[range];
  return count;
}

std::span<const word* const> ordered_ranges::sorted(std::size_t range, workspace& space) const {
  space.entries.clear();
  // Each share's part lies apart from the others', so all are asked for before any is read.
  for (const share& each : shares_) __builtin_prefetch(&each.range_starts[range]);
  for (const share& each : shares_)
    __builtin_prefetch(static_cast<const void*>(each.entries.data() + each.range_starts[range]));
  for (const share& each : shares_)
    space.entries.insert(space.entries.end(), each.entries.data() + each.range_starts[range],
                         each.entries.data() + each.range_starts[range + 1]);
  return space.sorter.sort(space.entries, groups_, write_key_);
}

}  // namespace twinfold::detail
