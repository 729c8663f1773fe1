#include "mapreduce/ordered_ranges.hpp"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

#include "mapreduce/group_table.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t smallest_range = 4 << 10;
constexpr std::size_t most_ranges = 8 << 10;
constexpr std::size_t samples_per_range = 8;
constexpr std::size_t shares_per_thread = 4;
constexpr std::size_t most_shares_entries = 1 << 20;

/// Finds a key's range. Nearly all are settled by a search with no branches on 16 bytes of key.
class splitters {
 public:
  explicit splitters(std::vector<std::string> sorted_keys) : keys_(std::move(sorted_keys)) {
    if (keys_.empty()) return;
    common_.assign(keys_.front().begin(), std::ranges::mismatch(keys_.front(), keys_.back()).in1);
    for (std::string key : keys_) heads_.push_back(head_of(key.append(head_size, '\0').data()));
  }

  std::size_t range_count() const { return keys_.size() + 1; }

  /// The number of splitters below the key in `buffer`.
  std::size_t range_of(byte_buffer& buffer) const {
    std::memset(buffer.room_for(head_size), 0, head_size);
    const std::string_view key = buffer.view();
    if (const int side = key.compare(0, common_.size(), common_); side != 0)
      return side < 0 ? 0 : keys_.size();

    const uint128 head = head_of(key.data());
    std::size_t first = 0;
    for (std::size_t count = heads_.size(); count > 1; count -= count / 2)
      first += count / 2 & (0 - static_cast<std::size_t>(heads_[first + count / 2 - 1] < head));
    first += heads_[first] < head ? 1U : 0U;
    if (first == keys_.size() || heads_[first] != head || key <= keys_[first]) return first;

    std::size_t step = 1;  // Ties are few, as a rule.
    while (first + step < keys_.size() && heads_[first + step] == head) step *= 2;
    const auto tied = std::span(keys_).subspan(first, std::min(step, keys_.size() - first));
    return first + static_cast<std::size_t>(std::lower_bound(tied.begin() + 1, tied.end(), key) -
                                            tied.begin());
  }

 private:
  static constexpr std::size_t head_size = 16;

  uint128 head_of(const char* key) const {
    key += common_.size();
    return uint128{__builtin_bswap64(load_word(key))} << 64 | __builtin_bswap64(load_word(key + 8));
  }

  std::vector<std::string> keys_;
  std::string common_;  // The prefix that all splitters share.
  std::vector<uint128> heads_;
};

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
  range_sorter().sort(sample, write_key);
  std::vector<std::string> keys;
  byte_buffer key;
  for (std::size_t i = samples_per_range; i < sample.size(); i += samples_per_range) {
    key.clear();
    write_key(sample[i], key);
    keys.emplace_back(key.view());
  }
  return splitters(std::move(keys));
}

}  // namespace

std::vector<std::span<const std::span<const word>>> share_out(const group_set& groups,
                                                              const thread_pool& threads) {
  const std::size_t count =
      std::min(groups.size / smallest_range + 1,
               std::max(threads.size() * shares_per_thread, groups.size / most_shares_entries));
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
    : write_key_(std::move(write_key)) {
  const splitters bounds = sample_splitters(
      groups, write_key_, std::min(groups.size / smallest_range, most_ranges), threads);
  range_count_ = bounds.range_count();

  const auto blocks = share_out(groups, threads);
  shares_.resize(blocks.size());
  threads.for_each(blocks.size(), [&](std::size_t index) {
    std::vector<std::size_t>& starts = shares_[index].range_starts;
    starts.assign(range_count_ + 1, 0);
    // A range's number fits where a slot keeps its hash.
    std::vector<word> placed;
    placed.reserve(groups.size / blocks.size() * 5 / 4);
    byte_buffer key;
    for (const auto block : blocks[index]) {
      for_each_entry(block, groups.format, [&](const word* entry) {
        std::size_t range = 0;
        if (range_count_ > 1) {
          key.clear();
          write_key_(entry, key);
          range = bounds.range_of(key);
        }
        placed.push_back(slot::moved(word{range} << slot::address_bits, entry));
        ++starts[range];
      });
    }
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
  space.sorter.sort(space.entries, write_key_);
  return space.entries;
}

}  // namespace twinfold::detail
