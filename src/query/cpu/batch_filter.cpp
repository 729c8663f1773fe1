#include "query/cpu/batch_filter.hpp"

#include <utility>

#include "query/cpu/first_fault.hpp"
#include "query/cpu/key_batch.hpp"

namespace twinfold::cpu {

using namespace detail;

/// Returns false, and does nothing, unless the condition has one usual number.
bool batch_filter::compare_numbers(const condition& test, const column_view& column,
                                   std::span<std::uint8_t> passes) {
  if (test.kind != condition::test::number || test.literal_count != 1) return false;
  const literal& value = filter_.literals[test.first_literal];
  if (!value.is_at_home) return false;
  const decimal_column numbers = numbers_.read(column, passes.size(), 0);
  if (!numbers.others.empty() || !numbers.is_all_at_home()) return false;
  for (std::size_t i = 0; i < passes.size(); ++i)
    passes[i] = (test.accepted & row_filter::relation(numbers.at_its_step(i), value)) != 0 ? 1 : 0;
  for (const std::uint32_t i : numbers.missing) passes[i] = 0;
  return true;
}

/// Sets 1 for each row that passes.
void batch_filter::judge_values(const condition& test, const column_view& column,
                                std::span<std::uint8_t> passes) {
  if (compare_numbers(test, column, passes)) return;
  for (std::size_t row = 0; row < passes.size(); ++row) {
    const row_filter::verdict found = filter_.judge(test, column, row);
    has_unreadable_ |= found == row_filter::verdict::unreadable;
    passes[row] = found == row_filter::verdict::passes ? 1 : 0;
  }
}

void batch_filter::judge_codes(const condition& test, const column_view& column,
                               judged_dictionary& judged) {
  constexpr std::uint8_t unjudged = 2;
  constexpr std::uint8_t listed = 3;
  if (std::exchange(judged.id, column.dictionary_id) != column.dictionary_id ||
      judged.verdicts.empty())
    judged.verdicts.assign(column.dictionary_size + 1, unjudged);  // The last is for nulls.
  // With a copy of the column, which no store in a loop can change.
  const auto verdict_of = [ own = column, all = judged.verdicts.data() ](std::size_t row) -> auto& {
    return all[own.code_validity[row] ? own.place_of(row) : own.dictionary_size];
  };
  const std::span passes(passes_);
  new_rows_.clear();
  for (std::uint32_t row = 0; row < passes.size(); ++row) {
    passes[row] = verdict_of(row);
    if (passes[row] != unjudged) [[likely]]
      continue;
    verdict_of(row) = listed;
    new_rows_.push_back(row);
  }
  if (new_rows_.empty()) return;

  judge_values(test, new_values_.take(column, new_rows_), passes.first(new_rows_.size()));
  for (std::size_t i = 0; i < new_rows_.size(); ++i) verdict_of(new_rows_[i]) = passes[i];
  for (std::size_t row = 0; row < passes.size(); ++row) passes[row] = verdict_of(row);
  if (has_unreadable_) judged.verdicts.clear();  // So that its next row is found too.
}

bool batch_filter::select(const column_batch& batch) {
  constexpr std::size_t largest_judged_dictionary = 1 << 20;
  const row_list all_rows = first_rows(batch.rows);
  selection_.assign(all_rows.begin(), all_rows.end());
  has_unreadable_ = false;
  for (std::size_t index = 0; index < judged_.size() && !selection_.empty(); ++index) {
    const condition& test = filter_.conditions[index];
    const column_view& all = batch.columns[test.column];
    const column_view column =
        selection_.size() == batch.rows ? all : tested_.take(all, selection_);
    passes_.resize(selection_.size());
    if (column.is_dictionary() && column.dictionary_size <= largest_judged_dictionary)
      judge_codes(test, column, judged_[index]);
    else
      judge_values(test, column, passes_);
    std::size_t kept = 0;
    for (std::size_t i = 0; i < passes_.size(); ++i) {
      selection_[kept] = selection_[i];
      kept += passes_[i];
    }
    selection_.resize(kept);
  }
  return is_selected_ = has_unreadable_ || !selection_.empty();
}

column_batch batch_filter::apply(const column_batch& batch) {
  if (filter_.conditions.empty()) return batch;
  if (!is_selected_) select(batch);
  is_selected_ = false;
  // It is no fault if another condition fails in that row.
  if (has_unreadable_) check_rows(query_, batch);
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
