#include "engine/group_set.hpp"

#include <algorithm>
#include <cstdint>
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

void discard_blocks(block_share blocks) {
  // Mappings are a page apart at least, so blocks that are nearer are in the same one.
  const auto is_far = [](const stored_block& one, const stored_block& next) {
    const auto address = [](const word* place) { return reinterpret_cast<std::uintptr_t>(place); };
    return one.file != nullptr || address(next.data) - address(one.data + one.size) >= 4096;
  };
  for (auto first = blocks.begin(); first != blocks.end();) {
    const auto last = std::min(std::adjacent_find(first, blocks.end(), is_far), blocks.end() - 1);
    if (first->file == nullptr) discard_pages(first->data, last->data + last->size);
    first = last + 1;
  }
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
