#include "engine/sort/placed_ranges.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace twinfold::detail {

placed_ranges::placed_ranges(const group_set& groups, const splitters& bounds,
                             thread_pool& threads) {
  const auto blocks = cut_into_shares(groups, usual_shares(groups, threads));
  shares_.resize(blocks.size());
  share_tasks(blocks.size(), threads, [&](std::size_t /*worker_index*/) {
    return [&, placed = std::vector<word>()](std::size_t index) mutable {
      placed.clear();
      placed.reserve(groups.size / blocks.size() * 5 / 4);
      shares_[index] = place_in_ranges(blocks[index], groups.format, bounds, placed);
    };
  });
}

placed_ranges::share placed_ranges::place_in_ranges(block_share blocks, entry_format format,
                                                    const splitters& bounds,
                                                    std::vector<word>& placed) {
  std::vector<std::uint32_t> starts(bounds.range_count() + 1);
  std::vector<std::size_t> words(bounds.range_count());
  word_buffer unused;
  bounds.find_ranges(load_all(blocks, unused), format, [&](const word* entry, std::size_t range) {
    // A range's number fits where a slot keeps its hash.
    placed.push_back(slot::moved(word{range} << slot::address_bits, entry));
    ++starts[range];
    words[range] += format.words(entry);
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<const word*> entries(placed.size());
  for (const word item : placed) entries[--starts[item >> slot::address_bits]] = slot::entry(item);
  return {std::move(entries), std::move(starts), std::move(words)};
}

set_size placed_ranges::size_of(std::size_t range) const {
  set_size size;
  for (const share& each : shares_) {
    size.entries += each.range_starts[range + 1] - each.range_starts[range];
    size.words += each.range_words[range];
  }
  return size;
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
