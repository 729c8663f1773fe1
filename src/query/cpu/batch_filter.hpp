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
      : query_(query), filter_(query.filter()) {}

  /// The rows that pass, as a batch that lasts until the next call. Throws column_fault.
  detail::column_batch apply(const detail::column_batch& batch);

 private:
  bool compare_numbers(const detail::condition& test, const detail::column_view& column);

  const detail::group_query& query_;
  detail::row_filter filter_;
  std::vector<std::uint32_t> selection_;
  std::vector<std::uint8_t> passes_;  // For each of the selection.
  detail::column_caster tested_;
  detail::decimal_reader numbers_;
  std::vector<detail::column_caster> casters_;
  std::vector<detail::column_view> columns_;
  std::vector<detail::word> positions_;
};

}  // namespace twinfold::cpu
