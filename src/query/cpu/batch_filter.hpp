// Applies `--where` to a batch, a condition at a time, each to the rows that the last one left.
#pragma once
#include <vector>

#include "columns/casts.hpp"
#include "columns/cpu/decimal_column.hpp"
#include "query/bind/group_query.hpp"

namespace twinfold::cpu {

class batch_filter {
 public:
  explicit batch_filter(const detail::group_query& query)
      : query_(query), filter_(query.filter()), judged_(filter_.conditions.size()) {}

  /// Looks only at the columns of the conditions. Returns false where no row passes, and none is
  /// bad. Otherwise `apply` must follow for the same rows, and has less to do.
  bool select(const detail::column_batch& batch);
  /// The rows that pass, as a batch that lasts until the next call. Throws column_fault.
  detail::column_batch apply(const detail::column_batch& batch);

 private:
  /// A condition's verdicts on the values of one dictionary, as rows have brought them up.
  struct judged_dictionary {
    std::uint64_t id = 0;
    std::vector<std::uint8_t> verdicts;
  };

  void judge_values(const detail::condition& test, const detail::column_view& column,
                    std::span<std::uint8_t> passes);
  void judge_codes(const detail::condition& test, const detail::column_view& column,
                   judged_dictionary& judged);
  bool compare_numbers(const detail::condition& test, const detail::column_view& column,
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
  detail::decimal_reader numbers_;
  std::vector<detail::column_caster> casters_;
  std::vector<detail::column_view> columns_;
  std::vector<detail::word> positions_;
};

}  // namespace twinfold::cpu
