#include "mapreduce/spill/entry_writer.hpp"

#include <bit>

namespace twinfold::detail {
namespace {

constexpr std::size_t largest_block = 128 << 10;
constexpr std::size_t blocks_in_scratch = 16;

}  // namespace

entry_writer::entry_writer(block_store& store, memory_budget& budget)
    : store_(store), budget_(budget), pool_(budget) {}

void entry_writer::open_block(std::size_t words) {
  if (open_.used != 0) full_.push_back(open_);
  const std::size_t usual =
      std::bit_floor(std::min(budget_.scratch_per_thread() / blocks_in_scratch, largest_block));
  open_ = {pool_.allocate(std::max(words + copy_slack, usual / sizeof(word))), 0};
}

void entry_writer::put_away_full_blocks() {
  for (const entry_block& block : full_) {
    const bool stays = !budget_.is_full();
    done_.push_back(stays ? block.entries() : store_.spill(block.entries()));
    if (!stays) pool_.release(block.space);
  }
  full_.clear();
}

entry_writers::entry_writers(const run_scope& scope, std::size_t count)
    : all_(std::make_shared<all>(scope)) {
  while (all_->writers.size() < (count != 0 ? count : scope.threads().size()))
    all_->writers.emplace_back(all_->store, scope.budget());
}

std::size_t entry_writers::size() const {
  std::size_t total = 0;
  for (const entry_writer& writer : all_->writers) total += writer.size_;
  return total;
}

group_set entry_writers::join(entry_format format) const {
  group_set joined{.format = format, .size = size(), .memory = {all_}};
  for (const entry_writer& writer : all_->writers) {
    joined.blocks.insert(joined.blocks.end(), writer.done_.begin(), writer.done_.end());
    for (const entry_block& block : writer.full_) joined.blocks.emplace_back(block.entries());
    if (writer.open_.used != 0) joined.blocks.emplace_back(writer.open_.entries());
  }
  return joined;
}

}  // namespace twinfold::detail
