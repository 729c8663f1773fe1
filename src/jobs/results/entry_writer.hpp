#pragma once
#include <algorithm>
#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

#include "core/memory.hpp"
#include "mapreduce/entries.hpp"

namespace twinfold::detail {

/// Words that one thread fills, in blocks that never move.
class word_store {
 public:
  word* take(std::size_t words) {
    if (blocks_.empty() || blocks_.back().space.size() - blocks_.back().used < words + copy_slack)
      blocks_.push_back({pool_.allocate(std::max(words + copy_slack, block_words)), 0});
    entry_block& last = blocks_.back();
    last.used += words;
    return last.space.data() + last.used - words;
  }

  const std::vector<entry_block>& blocks() const { return blocks_; }

 private:
  static constexpr std::size_t block_words = 8 << 10;

  memory_pool pool_;
  std::vector<entry_block> blocks_;
};

/// One thread's part of the entries that a pass makes of others.
class alignas(64) entry_writer {
 public:
  /// Returns the new entry's value, for the caller to fill.
  word* add(entry_format format, std::string_view key, std::uint32_t tag = 0) {
    const std::size_t words = format.words_for(key.size());
    word* entry = entries_.take(words);
    *entry = entry_format::header(key.size(), tag);
    entry[words - 2] = entry[words - 1] = 0;
    std::ranges::copy(key, reinterpret_cast<char*>(entry + format.key_offset()));
    ++size_;
    return entry_format::value(entry);
  }

  /// For what the entries point at.
  word_store& attachments() { return attachments_; }

  static group_set join(std::vector<entry_writer> writers, entry_format format) {
    group_set joined{.format = format, .blocks = {}, .memory = {}, .stats = {}};
    for (const entry_writer& writer : writers) {
      for (const entry_block& block : writer.entries_.blocks())
        joined.blocks.push_back(block.entries());
      joined.size += writer.size_;
    }
    joined.memory = std::make_shared<std::vector<entry_writer>>(std::move(writers));
    return joined;
  }

 private:
  word_store entries_;
  word_store attachments_;
  std::size_t size_ = 0;
};

}  // namespace twinfold::detail
