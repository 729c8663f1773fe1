// Two-phase hash aggregation, on one core. A batch's keys become ids in the worker's own
// pre-aggregation table, and its columns update those groups. A row that the table has no room for
// becomes an entry at once, and goes to the partitions that all workers share, as the table's
// groups do in the end. Where keys seldom repeat the table is not even tried.
#pragma once
#include <array>
#include <deque>
#include <optional>

#include "engine/scan/column_sink.hpp"
#include "query/cpu/batch_filter.hpp"
#include "query/cpu/entry_output.hpp"
#include "query/cpu/partial_states.hpp"
#include "query/cpu/value_log.hpp"
#include "query/expr/content_sample.hpp"

namespace twinfold::cpu {

class aggregating_sink final : public column_sink {
 public:
  aggregating_sink(const detail::group_query& query, detail::partitions::inlet& inlet,
                   detail::entry_writer& unmerged, const detail::memory_budget& budget);

  void add_columns(const detail::column_batch& batch) override;
  void check_columns(const detail::column_batch& batch) override;
  std::uint64_t finish() override;

  entry_output& output() { return out_; }
  /// One for each of the query's sampled columns.
  const std::vector<detail::content_sample>& samples() const { return samples_; }

 private:
  struct table {
    group_ids groups;
    partial_states states;
    std::size_t rows = 0;  ///< That it has taken.
  };

  void aggregate(const detail::column_batch& batch);
  void find_groups(const detail::column_batch& batch);
  void add_numbers(const detail::column_batch& batch, const detail::folded_input& input);
  void add_picks(const detail::column_batch& batch, const detail::pick_aggregate& pick);
  void point_at_whole_states(std::size_t rows);
  bytes key_of(std::size_t row) const;
  void review(std::size_t rows);
  void flush_table();

  const detail::group_query& query_;
  const detail::state_layout& layout_;
  const detail::key_encoder encoder_;
  const std::size_t most_table_bytes_;
  batch_filter filter_;
  entry_output out_;
  std::optional<table> table_;
  std::deque<value_log> logs_;
  std::vector<detail::content_sample> samples_;
  std::uint64_t rows_taken_ = 0;

  // Since the table was last reviewed.
  std::size_t rows_seen_ = 0;
  std::size_t rows_missed_ = 0;
  std::size_t groups_before_ = 0;
  std::size_t rows_to_bypass_ = 0;
  std::size_t next_bypass_ = 0;

  // Of the batch in hand.
  detail::decimal_reader numbers_;
  std::array<std::uint32_t, detail::column_batch::most_rows> ids_;
  std::vector<std::uint32_t> misses_;
  std::array<detail::word*, detail::column_batch::most_rows> states_;
  std::vector<detail::word> discarded_;  // A state for the rows that are left out.
  std::vector<detail::word*> saved_states_;
};

}  // namespace twinfold::cpu
