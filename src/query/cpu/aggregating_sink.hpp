// Two-phase hash aggregation, on one core. A batch's keys become ids in the worker's own
// pre-aggregation table, and its columns update those groups. Rows that the table has no room for
// are shuffled to the tables of other workers, or else become entries at once. All entries go to
// the partitions that the workers share, as every table's groups do in the end.
#pragma once
#include <array>
#include <optional>

#include "engine/scan/column_sink.hpp"
#include "query/cpu/batch_filter.hpp"
#include "query/cpu/computed_columns.hpp"
#include "query/cpu/row_shuffle.hpp"
#include "query/expr/content_sample.hpp"

namespace twinfold::cpu {

class aggregating_sink final : public column_sink {
 public:
  /// What each table may take, of the workers' and of a shuffle's.
  static partial_groups::limits limits_for(const detail::memory_budget& budget, bool shuffles);

  /// `shuffle` may be null.
  aggregating_sink(const detail::group_query& query, detail::partitions::inlet& inlet,
                   detail::entry_writer& unmerged, const detail::memory_budget& budget,
                   row_shuffle* shuffle = nullptr, std::size_t worker_index = 0);

  bool may_want(const detail::column_batch& batch) override {
    return filter_.select(computed_.place(batch));
  }
  void add_columns(const detail::column_batch& batch) override;
  void check_columns(const detail::column_batch& batch) override;
  std::uint64_t finish() override;

  /// For when all sinks of the shuffle have finished.
  void finish_partition(std::size_t partition);

  entry_output& output() { return out_; }
  /// One for each of the query's sampled columns.
  const std::vector<detail::content_sample>& samples() const { return samples_; }

  /// For each of its look-ups, the rows that had no match.
  const std::vector<std::uint64_t>& unmatched() const { return computed_.unmatched; }

 private:
  void sample(const detail::column_batch& batch, std::size_t first, std::size_t end);
  void aggregate(const detail::column_batch& batch, partial_groups& into);
  void shuffle_misses(const detail::column_batch& batch);
  void add_numbers(const detail::column_batch& batch, const detail::folded_input& input);
  void add_picks(const detail::column_batch& batch, const detail::pick_aggregate& pick);
  void point_at_whole_states(std::size_t rows);
  bytes key_of(std::size_t row) const;

  const detail::group_query& query_;
  const detail::state_layout& layout_;
  const detail::key_encoder encoder_;
  batch_filter filter_;
  computed_columns computed_;
  entry_output out_;
  partial_groups own_;
  std::optional<row_shuffle::port> shuffle_;
  std::size_t shuffled_table_bytes_ = 0;
  std::vector<detail::content_sample> samples_;
  std::uint64_t rows_taken_ = 0;

  // Of the batch in hand.
  partial_groups* table_ = nullptr;
  detail::decimal_reader numbers_;
  std::array<std::uint32_t, detail::column_batch::most_rows> ids_;
  std::vector<std::uint32_t> misses_;
  std::array<detail::word*, detail::column_batch::most_rows> states_;
  std::vector<detail::word> discarded_;  // A state for the rows that are left out.
  std::vector<std::pair<std::uint32_t, detail::word*>> left_out_;  // With their own.
};

}  // namespace twinfold::cpu
