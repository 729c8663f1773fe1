#include "engine/collect/cpu/partitioned_pairs.hpp"

#include <algorithm>
#include <utility>

namespace twinfold::cpu {

using namespace detail;
using gpu::pair_extent;

std::vector<std::span<const pair_block>> share_out(const pair_list& pairs,
                                                   const thread_pool& threads) {
  constexpr std::size_t smallest_share = 1 << 14;
  const std::size_t total = pairs.extent().pairs;
  const std::size_t count = std::min(total / smallest_share + 1, std::size_t{4} * threads.size());
  std::vector<std::span<const pair_block>> shares;
  auto begin = pairs.blocks.begin();
  std::size_t done = 0;
  for (auto block = begin; block != pairs.blocks.end();) {
    done += (block++)->count;
    if (done * count >= total * (shares.size() + 1))
      shares.emplace_back(std::exchange(begin, block), block);
  }
  return shares;
}

partitioned_pairs::partitioned_pairs(pair_list pairs, const key_ranges& ranges,
                                     const table_view& into, thread_pool& threads)
    : ranges_(ranges.size()) {
  const auto shares = share_out(pairs, threads);
  shares_ = shares.size();
  starts_.resize(ranges_ * shares_ + 1);
  std::vector<std::uint16_t*> range_of{
      allocate_on_host<std::uint16_t>(pairs.memory, pairs.extent().pairs)};
  for (const auto share : shares) {
    range_of.push_back(range_of.back());
    for (const pair_block& block : share) range_of.back() += block.count;
  }
  threads.for_each(shares_, [&](std::size_t i) { count(shares[i], i, ranges, range_of[i]); });

  pair_extent total{};
  for (pair_extent& cell : starts_) total += std::exchange(cell, total);
  keys_ = allocate_on_host<char>(memory_, total.key_bytes);
  threads.for_each(shares_, [&](std::size_t i) {
    shuffle_keys(shares[i], i, range_of[i]);
    shuffle_values(shares[i], i, range_of[i], into);
  });
  if (into.values.varies())
    into.values.offsets[total.pairs] = static_cast<index_t>(total.value_bytes);
  threads.for_each(pairs.memory.size(), [&](std::size_t i) { pairs.memory[i].reset(); });
}

void partitioned_pairs::count(std::span<const pair_block> share, std::size_t index,
                              const key_ranges& ranges, std::uint16_t* range_of) {
  std::vector<pair_extent> cells(ranges_);
  for (const pair_block& block : share) {
    ranges.find(block.keys, block.count, range_of);
    for_each_of(block.keys, block.count, [&](std::size_t i, bytes key) {
      pair_extent& cell = cells[range_of[i]];
      ++cell.pairs;
      cell.key_bytes += key.size() + (key.size() < long_key ? 1 : 1 + sizeof(std::uint32_t));
    });
    if (block.values.sizes != nullptr)
      for (std::size_t i = 0; i < block.count; ++i)
        cells[range_of[i]].value_bytes += block.values.sizes[i];
    range_of += block.count;
  }
  for (std::size_t range = 0; range < ranges_; ++range) {
    pair_extent& cell = starts_[range * shares_ + index] = cells[range];
    cell.key_bytes = range % 2 == 0 && cell.pairs != 0 ? cell.key_bytes + key_slack : 0;
  }
}

// The key of an odd range is its cut. Writing it all the same, to a place that is never read, is
// faster than a branch.
void partitioned_pairs::shuffle_keys(std::span<const pair_block> share, std::size_t index,
                                     const std::uint16_t* range_of) const {
  char unread[key_slack];
  std::vector<char*> cursors(ranges_, unread);
  for (std::size_t range = 0; range < ranges_; range += 2)
    cursors[range] = keys_ + starts_[range * shares_ + index].key_bytes;
  char** const next = cursors.data();
  for (const pair_block& block : share) {
    for_each_of(block.keys, block.count, [next, range_of](std::size_t i, bytes key) {
      const std::size_t range = range_of[i];
      char* out = next[range];
      if (key.size() < key_slack) [[likely]] {
        *out = static_cast<char>(key.size());
        std::memcpy(out + 1, key.data(), key_slack - 1);
        next[range] = out + ((1 + key.size()) & (range % 2 - 1));
      } else if (range % 2 == 0) {
        *out++ = static_cast<char>(std::min(key.size(), long_key));
        if (const auto size = static_cast<std::uint32_t>(key.size()); size >= long_key)
          out = std::copy_n(reinterpret_cast<const char*>(&size), sizeof size, out);
        next[range] = std::ranges::copy(key, out).out;
      }
    });
    range_of += block.count;
  }
}

void partitioned_pairs::shuffle_values(std::span<const pair_block> share, std::size_t index,
                                       const std::uint16_t* range_of,
                                       const table_view& into) const {
  std::vector<std::size_t> places(ranges_);
  std::vector<std::size_t> value_bytes(ranges_);
  for (std::size_t range = 0; range < ranges_; ++range) {
    places[range] = starts_[range * shares_ + index].pairs;
    value_bytes[range] = starts_[range * shares_ + index].value_bytes;
  }
  for (const pair_block& block : share) {
    for_each_of(block.values, block.count,
                [values = into.values, tags = into.tags, turn = block.turn, range_of,
                 next = places.data(), next_byte = value_bytes.data()](std::size_t i, bytes value) {
                  const std::size_t place = next[range_of[i]]++;
                  if (tags != nullptr) tags[place] = turn;
                  if (values.varies()) {
                    values.offsets[place] = static_cast<index_t>(next_byte[range_of[i]]);
                    next_byte[range_of[i]] += value.size();
                  }
                  copy_item(values.data + values.start_of(place), value);
                });
    range_of += block.count;
  }
}

}  // namespace twinfold::cpu
