#pragma once
#include <cstdint>
#include <optional>
#include <queue>
#include <string>
#include <string_view>

#include "engine/sort/entry_order.hpp"
#include "engine/spill/entry_writer.hpp"

namespace twinfold::detail {

/// A top-k heap of one thread's least sort keys. A row whose key comes after all of those cannot be
/// within the limit.
class top_k {
 public:
  static constexpr std::uint64_t largest = 10'000;

  top_k(std::optional<std::uint64_t> limit, const memory_budget& budget)
      : limit_(limit.value_or(~std::uint64_t{0})), room_(budget.scratch_per_thread() / 2) {}

  /// False where the limit is too large for a heap to pay, and all are admitted.
  bool has_limit() const { return limit_ <= largest; }

  bool admits(std::string_view sort_key) {
    if (!has_limit()) return true;
    if (keys_.size() == limit_) {
      if (limit_ == 0 || sort_key > keys_.top()) return false;
      if (sort_key.size() > room_ + keys_.top().size()) return true;
      room_ += keys_.top().size();
      keys_.pop();
    }
    if (sort_key.size() <= room_) {
      room_ -= sort_key.size();
      keys_.emplace(sort_key);
    }
    return true;
  }

 private:
  std::uint64_t limit_;
  std::size_t room_;
  std::priority_queue<std::string> keys_;
};

/// Keeps one thread's entries, but for those that are known to come after the limit.
class top_entries {
 public:
  top_entries(entry_writer& out, entry_format format, sort_key_writer write_key,
              std::optional<std::uint64_t> limit, const memory_budget& budget)
      : out_(out), format_(format), write_key_(std::move(write_key)), best_(limit, budget) {}

  bool operator()(const word* entry) {
    key_.clear();
    if (best_.has_limit()) write_key_(entry, key_);
    if (best_.admits(key_.view())) out_.add_copy(entry, format_);
    return true;
  }

 private:
  entry_writer& out_;
  entry_format format_;
  sort_key_writer write_key_;
  top_k best_;
  byte_buffer key_;
};

}  // namespace twinfold::detail
