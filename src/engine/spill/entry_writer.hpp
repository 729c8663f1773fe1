#pragma once
#include <algorithm>
#include <deque>
#include <memory>
#include <string_view>
#include <vector>

#include "engine/group_set.hpp"

namespace twinfold::detail {

/// One thread's part of the entries that a pass makes. They stay in memory while the budget has
/// room, and otherwise go to disk a block at a time. A long one always does, as a block by itself.
class alignas(64) entry_writer {
 public:
  entry_writer(block_store& store, memory_budget& budget);

  /// Returns the new entry's value, for the caller to fill. That lasts until `may_spill`.
  word* add(entry_format format, std::string_view key, std::uint32_t tag = 0) {
    word* entry = add_unfilled(format, key.size(), tag);
    std::ranges::copy(key, reinterpret_cast<char*>(entry + format.key_offset()));
    return entry_format::value(entry);
  }

  /// The same for a caller that also writes the key. It returns the entry.
  word* add_unfilled(entry_format format, std::size_t key_size, std::uint32_t tag) {
    const std::size_t words = format.words_for(key_size);
    word* entry = take(words);
    *entry = entry_format::header(key_size, tag);
    entry[words - 2] = entry[words - 1] = 0;
    return entry;
  }

  void add_copy(const word* entry, entry_format format) {
    const std::size_t words = format.words(entry);
    if (budget_.is_long_entry(words * sizeof(word))) [[unlikely]]
      return spill_long({entry, words});
    copy_entry(take(words), entry, words);
    may_spill();
  }

  void may_spill() {
    if (!full_.empty() || !long_.empty()) [[unlikely]]
      put_away_full_blocks();
  }

 private:
  friend class entry_writers;

  word* take(std::size_t words) {
    if (budget_.is_long_entry(words * sizeof(word))) [[unlikely]]
      return reinterpret_cast<word*>(long_.emplace_back(words * sizeof(word)).data());
    if (open_.space.size() - open_.used < words + copy_slack) [[unlikely]]
      open_block(words);
    ++size_;
    open_.used += words;
    return open_.space.data() + open_.used - words;
  }
  void open_block(std::size_t words);
  void put_away_full_blocks();
  void spill_long(std::span<const word> entry);

  block_store& store_;
  memory_budget& budget_;
  memory_pool pool_;
  entry_block open_{};
  std::vector<entry_block> full_;
  std::vector<mapped_pages> long_;  // Whose values may not be filled yet.
  std::vector<stored_block> done_;
  std::size_t size_ = 0;
  std::size_t longest_ = 0;
};

/// A writer for each of a run's threads, or as many as are asked for.
class entry_writers {
 public:
  explicit entry_writers(const run_scope& scope, std::size_t count = 0);

  entry_writer& operator[](std::size_t worker_index) const { return all_->writers[worker_index]; }

  // For when all are done.
  std::size_t size() const;
  /// In bytes, or 0 where none is long.
  std::size_t longest_entry() const;
  group_set join(entry_format format) const;

 private:
  struct all {
    explicit all(const run_scope& scope) : store(scope) {}

    block_store store;
    std::deque<entry_writer> writers;
  };

  std::shared_ptr<all> all_;
};

}  // namespace twinfold::detail
