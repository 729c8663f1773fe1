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

// The hash spreads keys over the blocks, so some of the blocks make a fair sample.
splitters sample_splitters(const group_set& groups, const sort_key_writer& write_key,
                           std::size_t ranges, thread_pool& threads) {
  if (ranges <= 1) return splitters({});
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
  return splitters(std::move(keys));
}

}  // namespace

std::vector<std::span<const std::span<const word>>> share_out(const group_set& groups,
                                                              const thread_pool& threads) {
  const std::size_t count =
      std::min(groups.size / smallest_range + 1,
               std::max(threads.size() * shares_per_thread, groups.size / most_entries_in_a_share));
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

ordered_ranges::ordered_ranges(const group_set& groups, sort_key_writer write_key,
                               thread_pool& threads)
    : groups_(groups), write_key_(std::move(write_key)) {
  const splitters bounds = sample_splitters(
      groups, write_key_, std::min(groups.size / smallest_range, most_ranges), threads);
  range_count_ = bounds.range_count();

  const auto blocks = share_out(groups, threads);
  shares_.resize(blocks.size());
  threads.for_each(blocks.size(), [&](std::size_t index) {
    std::vector<std::size_t>& starts = shares_[index].range_starts;
    starts.assign(range_count_ + 1, 0);
    std::vector<word> placed;
    placed.reserve(groups.size / blocks.size() * 5 / 4);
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
    for (const auto block : blocks[index]) {
      for_each_entry(block, groups.format, [&](const word* entry) {
        waiting.entries[waiting.size++] = entry;
        if (waiting.size == waiting.entries.size()) place_waiting();
      });
    }
    place_waiting();
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    shares_[index].entries.resize(placed.size());
    for (const word item : placed)
      shares_[index].entries[--starts[item >> slot::address_bits]] = slot::entry(item);
  });
}

std::span<const word* const> ordered_ranges::sorted(std::size_t range, workspace& space) const {
  space.entries.clear();
  for (const share& each : shares_)
    space.entries.insert(space.entries.end(), each.entries.data() + each.range_starts[range],
                         each.entries.data() + each.range_starts[range + 1]);
  return space.sorter.sort(space.entries, groups_, write_key_);
}

}  // namespace twinfold::detail
