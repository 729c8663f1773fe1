#pragma once
#include <cstdint>
#include <optional>
#include <queue>
#include <string>
#include <string_view>

#include "core/memory_budget.hpp"

namespace twinfold::detail {

/// Tells one thread which of its rows it has seen enough sooner ones for, to leave them out of an
/// order with a limit.
class shortlist {
 public:
  static constexpr std::uint64_t longest = 10'000;

  shortlist(std::optional<std::uint64_t> limit, const memory_budget& budget)
      : limit_(limit.value_or(~std::uint64_t{0})), room_(budget.scratch_per_thread() / 2) {}

  bool admits(std::string_view sort_key) {
    if (limit_ > longest) return true;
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

}  // namespace twinfold::detail
