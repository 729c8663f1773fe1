#include "mapreduce/group_set.hpp"

#include <algorithm>
#include <utility>

namespace twinfold::detail {

std::size_t group_set::words() const {
  std::size_t total = 0;
  for (const stored_block& block : blocks) total += block.size;
  return total;
}

bool group_set::is_in_memory() const { return std::ranges::none_of(blocks, &stored_block::file); }

void group_set::append(const group_set& more) {
  blocks.insert(blocks.end(), more.blocks.begin(), more.blocks.end());
  size += more.size;
  memory.insert(memory.end(), more.memory.begin(), more.memory.end());
}

std::vector<block_share> cut_into_shares(const group_set& groups, std::size_t count) {
  const std::size_t total = groups.words();
  std::vector<block_share> shares;
  auto begin = groups.blocks.begin();
  std::size_t words = 0;
  for (auto block = begin; block != groups.blocks.end();) {
    words += (block++)->size;
    if (words * count >= total * (shares.size() + 1))
      shares.emplace_back(std::exchange(begin, block), block);
  }
  return shares;
}

std::size_t usual_shares(const group_set& groups, const thread_pool& threads) {
  constexpr std::size_t fewest_entries = 2 << 10;
  constexpr std::size_t most_entries = 1 << 20;
  constexpr std::size_t shares_per_thread = 4;
  return std::min(groups.size / fewest_entries + 1,
                  std::max(threads.size() * shares_per_thread, groups.size / most_entries));
}

}  // namespace twinfold::detail
