// Applies `--where` to a batch, a condition at a time, each to the rows that the last one left.
#pragma once
#include <vector>

#include "columns/casts.hpp"
#include "columns/cpu/decimal_column.hpp"
#include "query/bind/group_query.hpp"
#include "query/cpu/row_taker.hpp"

namespace twinfold::cpu {

class batch_filter {
 public:
  explicit batch_filter(const detail::group_query& query)
      : query_(query), filter_(query.filter()), judged_(filter_.conditions.size()) {}

  /// Looks only at the columns of the conditions. Returns false where no row passes, and none is
  /// bad. Otherwise `apply` must follow for the same rows, and has less to do.
  bool select(const detail::column_batch& batch);
  /// The rows that pass, as a batch that lasts until the next call.
  detail::column_batch apply(const detail::column_batch& batch);
  /// Whether that has left out a row for a cell that could not be read. It is no fault if another
  /// condition fails there.
  bool has_unreadable() const { return has_unreadable_; }

 private:
  /// A condition's verdicts on the values of one dictionary, as rows have brought them up.
  struct judged_dictionary {
    std::uint64_t id = 0;
    std::vector<std::uint8_t> verdicts;
  };

  void forget_what_was_read();
  void judge(std::size_t index, const detail::column_view& column);
  void judge_values(const detail::condition& test, const detail::column_view& column,
                    std::span<std::uint8_t> passes);
  void judge_by_vectors(const detail::condition& test, const detail::column_view& values,
                        std::span<std::uint8_t> verdicts);
  void judge_codes(const detail::condition& test, const detail::column_view& column,
                   judged_dictionary& judged);
  bool compare_numbers(const detail::condition& test, const detail::column_view& column,
                       std::span<std::uint8_t> passes);

  bool compare_times(const detail::condition& test, const detail::column_view& column,
                     std::span<std::uint8_t> passes);

  const detail::group_query& query_;
  detail::row_filter filter_;
  std::vector<judged_dictionary> judged_;  // By condition.
  bool is_selected_ = false;
  bool has_unreadable_ = false;
  std::vector<std::uint32_t> selection_;
  std::vector<std::uint8_t> passes_;  // For each of the selection.
  detail::column_caster tested_;
  std::vector<std::uint32_t> new_rows_;  // The first of each value that has no verdict yet.
  detail::column_caster new_values_;
  detail::column_caster looked_up_;
  detail::decimal_reader numbers_;
  std::array<std::int64_t, detail::column_batch::most_rows> times_;
  // What has been read of the tested column, for the second bound of a range.
  std::optional<detail::decimal_column> read_numbers_;
  const std::int64_t* read_times_ = nullptr;
  std::vector<std::uint8_t> passed_first_;
  row_taker passing_;
};

}  // namespace twinfold::cpu
