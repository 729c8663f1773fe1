// A query's expressions on one core: the conditions that are no simple comparisons, and then the
// columns that it computes, for just the rows that pass.
#pragma once
#include "query/bind/group_query.hpp"
#include "query/cpu/row_taker.hpp"
#include "query/expr/cpu/evaluator.hpp"

namespace twinfold::cpu {

/// Each batch that it returns lasts until the next call of that kind.
class computed_columns {
 public:
  explicit computed_columns(const detail::group_query& query)
      : unmatched(query.lookups().size()), query_(query), values_(query.program()) {}

  /// The input's columns at their places in the query's batches. All other calls take such a batch.
  detail::column_batch place(const detail::column_batch& input);
  /// The input's column that is at a place.
  std::size_t input_at(std::size_t place) const;

  /// The rows that pass, with all their columns. Throws batch_has_fault.
  detail::column_batch apply(const detail::column_batch& placed);

  /// All rows with all their columns, in which a fault is null. `values` can then tell which those
  /// are.
  detail::column_batch compute_all(const detail::column_batch& placed);
  expr::evaluator& values() { return values_; }

  /// For each look-up, the rows that it had no match for.
  std::vector<std::uint64_t> unmatched;

 private:
  detail::column_batch with_columns(const detail::column_batch& batch);

  const detail::group_query& query_;
  expr::evaluator values_;
  std::vector<detail::column_view> placed_;
  std::vector<std::uint32_t> selection_;
  row_taker passing_;
  std::vector<detail::column_view> all_;
};

}  // namespace twinfold::cpu
