#include "engine/spill/entry_writer.hpp"

#include <bit>
#include <utility>

namespace twinfold::detail {
namespace {

constexpr std::size_t largest_written_block = 128 << 10;
constexpr std::size_t blocks_in_scratch = 16;

std::span<const word> words_of_pages(const mapped_pages& pages) {
  return {reinterpret_cast<const word*>(pages.data()), pages.size() / sizeof(word)};
}

}  // namespace

entry_writer::entry_writer(block_store& store, memory_budget& budget)
    : store_(store), budget_(budget), pool_(budget) {}

void entry_writer::open_block(std::size_t words) {
  if (open_.used != 0) full_.push_back(open_);
  const std::size_t usual = std::bit_floor(
      std::min(budget_.scratch_per_thread() / blocks_in_scratch, largest_written_block));
  open_ = {pool_.allocate(std::max(words + copy_slack, usual / sizeof(word))), 0};
}

void entry_writer::put_away_full_blocks() {
  for (const entry_block& block : full_) {
    const bool stays = !budget_.is_full();
    done_.push_back(stays ? block.entries() : store_.spill(block.entries()));
    if (!stays) pool_.release(block.space);
  }
  full_.clear();
  for (const mapped_pages& entry : std::exchange(long_, {})) spill_long(words_of_pages(entry));
}

void entry_writer::spill_long(std::span<const word> entry) {
  done_.push_back(store_.spill(entry));
  ++size_;
  longest_ = std::max(longest_, entry.size_bytes());
}

entry_writers::entry_writers(const run_scope& scope, std::size_t count)
    : all_(std::make_shared<all>(scope)) {
  while (all_->writers.size() < (count != 0 ? count : scope.threads().size()))
    all_->writers.emplace_back(all_->store, scope.budget());
}

std::size_t entry_writers::size() const {
  std::size_t total = 0;
  for (const entry_writer& writer : all_->writers) total += writer.size_ + writer.long_.size();
  return total;
}

std::size_t entry_writers::longest_entry() const {
  std::size_t longest = 0;
  for (const entry_writer& writer : all_->writers) longest = std::max(longest, writer.longest_);
  return longest;
}

group_set entry_writers::join(entry_format format) const {
  group_set joined{.format = format, .size = size(), .memory = {all_}};
  for (const entry_writer& writer : all_->writers) {
    joined.blocks.insert(joined.blocks.end(), writer.done_.begin(), writer.done_.end());
    for (const entry_block& block : writer.full_) joined.blocks.emplace_back(block.entries());
    for (const mapped_pages& entry : writer.long_)
      joined.blocks.emplace_back(words_of_pages(entry));
    if (writer.open_.used != 0) joined.blocks.emplace_back(writer.open_.entries());
  }
  return joined;
}

}  // namespace twinfold::detail
