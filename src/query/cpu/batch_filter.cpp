#include "query/cpu/batch_filter.hpp"

#include <functional>
#include <utility>

#include "columns/cpu/integer_loops.hpp"
#include "columns/cpu/plain_dates.hpp"
#include "columns/cpu/readers.hpp"
#include "query/cpu/key_batch.hpp"

namespace twinfold::cpu {

using namespace detail;

namespace {

/// Compares integers that count `unit` with a number of the smallest units, or a span of them.
void compare_units(const std::int64_t* values, int128 unit, int128 least, int128 most,
                   unsigned accepted, std::span<std::uint8_t> passes) {
  const auto below = [=](int128 number) { return number / unit - (number % unit < 0 ? 1 : 0); };
  const int128 first = -below(-least);
  const int128 last = below(most);
  if (first > INT64_MAX || last < INT64_MIN)
    return void(std::ranges::fill(
        passes, (accepted & (last < 0 ? relation::greater : relation::less)) != 0));
  compare_with_range(values, static_cast<std::int64_t>(std::max<int128>(first, INT64_MIN)),
                     static_cast<std::int64_t>(std::min<int128>(last, INT64_MAX)), accepted,
                     passes.size(), passes.data());
}

/// Whether both read one column in the same way, so that a cell which one cannot read, nor can the
/// other.
bool make_a_range(const condition& first, const condition& second) {
  return first.column == second.column && first.kind == second.kind &&
         first.is_clock == second.is_clock && !first.takes_text && !second.takes_text &&
         first.literal_count == 1 && second.literal_count == 1;
}

/// Returns the bits that any of them has.
std::uint8_t look_up_verdicts(const char* codes, const std::uint8_t* verdicts,
                              std::span<std::uint8_t> passes) {
  std::uint8_t any = 0;
#pragma GCC unroll 8
  for (std::size_t row = 0; row < passes.size(); ++row)
    any |= passes[row] = verdicts[copy_object<std::uint32_t>(codes + row * sizeof(std::uint32_t))];
  return any;
}

}  // namespace

/// The same as the next for one time, and a column of plain dates or of integers.
bool batch_filter::compare_times(const condition& test, const column_view& column,
                                 std::span<std::uint8_t> passes) {
  const cell_rules& rules = filter_.rules;
  const bool is_day = test.kind == condition::test::day;
  if ((!is_day && test.kind != condition::test::instant) || test.literal_count != 1 ||
      test.is_clock || rules.zone.is_set() || column.may_have_nulls())
    return false;
  const std::int64_t* units = times_.data();
  if (read_times_ != nullptr)
    units = read_times_;
  else if (test.units_per_day != 0)
    units = read_ordinals(looked_up_.look_up(column, passes.size()), passes.size(), times_.data());
  else if (!rules.format().empty() || !rules.markers().empty() ||
           !read_plain_dates(column, passes.size(), times_.data()))
    return false;
  read_times_ = units;
  const std::int64_t per_day = std::max(test.units_per_day, std::int64_t{1});
  if (bound_of(units, passes.size()) / static_cast<word>(per_day) >=
      -first_second / seconds_per_day)
    return false;

  constexpr int128 day = int128{seconds_per_day} * nanoseconds_per_second;
  const literal& value = filter_.literals[test.first_literal];
  const int128 start =
      (is_day ? value.low * day : int128{value.high} * nanoseconds_per_second + value.low) -
      date_time{.year = 1970}.days() * day;
  compare_units(units, day / per_day, start, is_day ? start + day - 1 : start, test.accepted,
                passes);
  return true;
}

/// Returns false, and does nothing, unless the condition has one usual number.
bool batch_filter::compare_numbers(const condition& test, const column_view& column,
                                   std::span<std::uint8_t> passes) {
  if (test.kind != condition::test::number || test.literal_count != 1) return false;
  const literal& value = filter_.literals[test.first_literal];
  if (!value.is_at_home) return false;
  if (!read_numbers_) read_numbers_ = numbers_.read(column, passes.size(), 0);
  const decimal_column& numbers = *read_numbers_;
  if (!numbers.others.empty() || !numbers.is_all_at_home()) return false;
  if (const auto units = static_cast<int128>(uint128{value.high} << 64 | value.low);
      numbers.own_places == nullptr)
    compare_units(numbers.units, power_of_ten(word_digits - numbers.places), units, units,
                  test.accepted, passes);
  else
    for (std::size_t i = 0; i < passes.size(); ++i)
      passes[i] =
          (test.accepted & row_filter::relation(numbers.at_its_step(i), value)) != 0 ? 1 : 0;
  for (const std::uint32_t i : numbers.missing) passes[i] = 0;
  return true;
}

/// Sets 1 for each row that passes.
void batch_filter::judge_values(const condition& test, const column_view& column,
                                std::span<std::uint8_t> passes) {
  if (compare_numbers(test, column, passes) || compare_times(test, column, passes)) return;
  for (std::size_t row = 0; row < passes.size(); ++row) {
    const row_filter::verdict found = filter_.judge(test, column, row);
    has_unreadable_ |= found == row_filter::verdict::unreadable;
    passes[row] = found == row_filter::verdict::passes ? 1 : 0;
  }
}

/// Judges a small dictionary ahead of its rows, as far as the vector loops can. They meet no
/// faults.
void batch_filter::judge_by_vectors(const condition& test, const column_view& values,
                                    std::span<std::uint8_t> verdicts) {
  if (verdicts.size() > 4 * column_batch::most_rows || is_text(values.stored)) return;
  for (std::size_t first = 0; first < verdicts.size(); first += column_batch::most_rows) {
    const std::span part =
        verdicts.subspan(first, std::min(column_batch::most_rows, verdicts.size() - first));
    forget_what_was_read();
    if (!compare_numbers(test, values.from(first), part) &&
        !compare_times(test, values.from(first), part))
      return;
  }
}

void batch_filter::judge_codes(const condition& test, const column_view& column,
                               judged_dictionary& judged) {
  constexpr std::uint8_t unjudged = 2;
  constexpr std::uint8_t listed = 3;
  if (std::exchange(judged.id, column.dictionary_id) != column.dictionary_id ||
      judged.verdicts.empty()) {
    judged.verdicts.assign(column.dictionary_size + 1, unjudged);  // The last is for nulls.
    judge_by_vectors(test, column.dictionary(),
                     std::span(judged.verdicts).first(column.dictionary_size));
  }
  // With a copy of the column, which no store in a loop can change.
  const auto verdict_of = [ own = column, all = judged.verdicts.data() ](std::size_t row) -> auto& {
    return all[own.code_validity[row] ? own.place_of(row) : own.dictionary_size];
  };
  const std::span passes(passes_);
  if (column.code_validity.bits == nullptr && column.code_width == sizeof(std::uint32_t) &&
      look_up_verdicts(column.codes, judged.verdicts.data(), passes) < unjudged)
    return;
  new_rows_.clear();
  for (std::uint32_t row = 0; row < passes.size(); ++row) {
    passes[row] = verdict_of(row);
    if (passes[row] != unjudged) [[likely]]
      continue;
    verdict_of(row) = listed;
    new_rows_.push_back(row);
  }
  if (new_rows_.empty()) return;

  forget_what_was_read();
  judge_values(test, new_values_.take(column, new_rows_), passes.first(new_rows_.size()));
  for (std::size_t i = 0; i < new_rows_.size(); ++i) verdict_of(new_rows_[i]) = passes[i];
  for (std::size_t row = 0; row < passes.size(); ++row) passes[row] = verdict_of(row);
  if (has_unreadable_) judged.verdicts.clear();  // So that its next row is found too.
}

void batch_filter::forget_what_was_read() {
  read_numbers_.reset();
  read_times_ = nullptr;
}

void batch_filter::judge(std::size_t index, const column_view& column) {
  constexpr std::size_t largest_judged_dictionary = 1 << 20;
  passes_.resize(selection_.size());
  if (column.is_dictionary() && column.dictionary_size <= largest_judged_dictionary)
    judge_codes(filter_.conditions[index], column, judged_[index]);
  else
    judge_values(filter_.conditions[index], column, passes_);
}

bool batch_filter::select(const column_batch& batch) {
  const row_list all_rows = first_rows(batch.rows);
  selection_.assign(all_rows.begin(), all_rows.end());
  has_unreadable_ = false;
  for (std::size_t index = 0; index < judged_.size() && !selection_.empty(); ++index) {
    const condition& test = filter_.conditions[index];
    const column_view& all = batch.columns[test.column];
    const column_view column =
        selection_.size() == batch.rows ? all : tested_.take(all, selection_);
    forget_what_was_read();
    judge(index, column);
    if (index + 1 < judged_.size() && make_a_range(test, filter_.conditions[index + 1])) {
      passes_.swap(passed_first_);
      judge(++index, column);
      std::transform(passes_.begin(), passes_.end(), passed_first_.begin(), passes_.begin(),
                     std::bit_and());
    }
    std::size_t kept = 0;
    std::uint32_t* const rows = selection_.data();
    const std::span<const std::uint8_t> passes(passes_);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < passes.size(); ++i) {
      rows[kept] = rows[i];
      kept += passes[i];
    }
    selection_.resize(kept);
  }
  return is_selected_ = has_unreadable_ || !selection_.empty();
}

column_batch batch_filter::apply(const column_batch& batch) {
  if (filter_.conditions.empty()) return batch;
  if (!is_selected_) select(batch);
  is_selected_ = false;
  return passing_.take(batch, selection_, query_.needs_positions());
}

}  // namespace twinfold::cpu
