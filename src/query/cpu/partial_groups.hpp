// A pre-aggregation table: some groups, their partial states and their logged values. One thread
// uses it at a time. It has a limit, and is bypassed while keys repeat too seldom for it to pay.
#pragma once
#include <deque>
#include <optional>

#include "query/cpu/entry_output.hpp"
#include "query/cpu/partial_states.hpp"
#include "query/cpu/value_log.hpp"

namespace twinfold::cpu {

class partial_groups {
 public:
  struct limits {
    std::size_t table_bytes;
    std::size_t log_bytes;
  };

  /// `query` must last.
  partial_groups(const detail::group_query& query, limits most);

  /// Where other tables of `bytes` in all take the rows that this one misses, it stays small enough
  /// for a core's cache. 0 ends that.
  void rely_on_others(std::size_t bytes) { bytes_of_others_ = bytes; }
  /// Whether those could hold enough of the groups, by the last rows that this one has tried.
  bool others_would_pay() const { return others_would_pay_; }

  bool is_bypassed() const { return rows_to_bypass_ != 0; }
  /// Starts a batch. Sets `ids`, and lists the rows that get the id 0 in `misses`.
  void find(const detail::column_batch& batch, std::uint32_t* ids,
            std::vector<std::uint32_t>& misses);
  /// Ends the batch. That may flush the table.
  void review(std::size_t rows, std::size_t misses, entry_output& out);
  /// Makes entries of all that it holds.
  void flush(entry_output& out);

  // These two are for within a batch.
  const group_ids& groups() const { return table_->groups; }
  partial_states& states() { return table_->states; }
  std::deque<value_log>& logs() { return logs_; }

 private:
  struct table {
    group_ids groups;
    partial_states states;
    std::size_t rows = 0;  ///< That it has taken.

    std::size_t bytes() const { return groups.bytes() + states.bytes(); }
  };

  std::size_t most_bytes() const;
  /// Up to `most_bytes`.
  std::size_t held_bytes() const;

  const detail::state_layout& layout_;
  const detail::key_encoder encoder_;
  const std::size_t most_bytes_;
  std::size_t bytes_of_others_ = 0;
  bool others_would_pay_ = true;
  std::optional<table> table_;
  std::deque<value_log> logs_;

  // Since the table was last reviewed.
  std::size_t rows_seen_ = 0;
  std::size_t rows_missed_ = 0;
  std::size_t groups_before_ = 0;
  std::size_t rows_to_bypass_ = 0;
  std::size_t next_bypass_ = 0;
};

}  // namespace twinfold::cpu
