#include "engine/sort/placed_ranges.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace twinfold::detail {
namespace {

constexpr std::size_t longest_entry_worth_moving = 32;  // In words.
constexpr std::size_t entries_per_run = 16;
constexpr std::size_t fewest_ranges_worth_moving = 128;  // Fewer fit the last cache.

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
    copy_exactly(place, copy, words);
    copy += words;
    while (*moved != nullptr) ++moved;
    *moved++ = place;
  }
}

}  // namespace

placed_ranges::placed_ranges(const group_set& groups, const splitters& bounds,
                             bool may_move_entries, thread_pool& threads) {
  const bool moves = may_move_entries && bounds.range_count() >= fewest_ranges_worth_moving;
  const auto blocks =
      cut_into_shares(groups, moves ? groups.size / (entries_per_run * bounds.range_count()) + 1
                                    : usual_shares(groups, threads));
  shares_.resize(blocks.size());
  share_tasks(blocks.size(), threads, [&](std::size_t /*worker_index*/) {
    return
        [&, placed = std::vector<word>(), copies = std::vector<word>()](std::size_t index) mutable {
          placed.clear();
          placed.reserve(groups.size / blocks.size() * 5 / 4);
          shares_[index] = place_in_ranges(blocks[index], groups.format, bounds, placed);
          if (moves && !placed.empty())
            move_together(shares_[index].entries, placed, groups.format, copies);
        };
  });
}

placed_ranges::share placed_ranges::place_in_ranges(block_share blocks, entry_format format,
                                                    const splitters& bounds,
                                                    std::vector<word>& placed) {
  std::vector<std::uint32_t> starts(bounds.range_count() + 1);
  word_buffer unused;
  bounds.find_ranges(load_all(blocks, unused), format, [&](const word* entry, std::size_t range) {
    // A range's number fits where a slot keeps its hash.
    placed.push_back(slot::moved(word{range} << slot::address_bits, entry));
    ++starts[range];
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<const word*> entries(placed.size());
  for (const word item : placed) entries[--starts[item >> slot::address_bits]] = slot::entry(item);
  return {std::move(entries), std::move(starts)};
}

std::size_t placed_ranges::entries_in(std::size_t range) const {
  std::size_t count = 0;
  for (const share& each : shares_)
    count += each.range_starts[range + 1] - each.range_starts[range];
  return count;
}

void placed_ranges::list(std::size_t range, std::vector<const word*>& entries) const {
  // Each share's part lies apart from the others', so all are asked for before any is read.
  for (const share& each : shares_) __builtin_prefetch(&each.range_starts[range]);
  for (const share& each : shares_)
    __builtin_prefetch(static_cast<const void*>(each.entries.data() + each.range_starts[range]));
  for (const share& each : shares_)
    entries.insert(entries.end(), each.entries.data() + each.range_starts[range],
                   each.entries.data() + each.range_starts[range + 1]);
}

}  // namespace twinfold::detail
