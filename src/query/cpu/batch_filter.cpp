#include "query/cpu/batch_filter.hpp"

#include <numeric>

#include "query/cpu/first_fault.hpp"

namespace twinfold::cpu {

using namespace detail;

/// Returns false, and does nothing, unless the condition has one usual number.
bool batch_filter::compare_numbers(const condition& test, const column_view& column) {
  if (test.kind != condition::test::number || test.literal_count != 1) return false;
  const literal& value = filter_.literals[test.first_literal];
  if (!value.is_at_home) return false;
  const decimal_column numbers = numbers_.read(column, passes_.size(), 0);
  if (!numbers.others.empty()) return false;
  for (std::size_t i = 0; i < passes_.size(); ++i)
    passes_[i] = (test.accepted & row_filter::relation(numbers.at_home(i), value)) != 0 ? 1 : 0;
  for (const std::uint32_t i : numbers.missing) passes_[i] = 0;
  return true;
}

column_batch batch_filter::apply(const column_batch& batch) {
  if (filter_.conditions.empty()) return batch;
  selection_.resize(batch.rows);
  std::iota(selection_.begin(), selection_.end(), 0);
  bool has_unreadable = false;
  for (const condition& test : filter_.conditions) {
    const column_view& all = batch.columns[test.column];
    const column_view column =
        selection_.size() == batch.rows ? all : tested_.take(all, selection_);
    passes_.resize(selection_.size());
    if (!compare_numbers(test, column)) {
      for (std::size_t i = 0; i < passes_.size(); ++i) {
        const row_filter::verdict found = filter_.judge(test, column, i);
        passes_[i] = found == row_filter::verdict::passes ? 1 : 0;
        has_unreadable |= found == row_filter::verdict::unreadable;
      }
    }
    std::size_t kept = 0;
    for (std::size_t i = 0; i < passes_.size(); ++i) {
      selection_[kept] = selection_[i];
      kept += passes_[i];
    }
    selection_.resize(kept);
  }
  // It is no fault if another condition fails in that row.
  if (has_unreadable) check_rows(query_, batch);
  if (selection_.size() == batch.rows) return batch;

  casters_.resize(batch.column_count);
  columns_.resize(batch.column_count);
  for (std::size_t i = 0; i < batch.column_count; ++i)
    columns_[i] = casters_[i].take(batch.columns[i], selection_);
  positions_.clear();
  if (query_.needs_positions())
    for (const std::uint32_t row : selection_) positions_.push_back(batch.position(row));
  return {selection_.size(), columns_.data(), columns_.size(), positions_.data()};
}

}  // namespace twinfold::cpu
