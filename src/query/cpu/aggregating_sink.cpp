#include "query/cpu/aggregating_sink.hpp"

#include <algorithm>

#include "query/cpu/first_fault.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::cpu {

using namespace detail;

namespace {

constexpr std::size_t largest_table = 32 << 20;

/// Fewer where states are so large that a batch of entries would not fit the scratch.
std::size_t rows_at_once(const state_layout& layout, const memory_budget& budget) {
  const std::size_t entry_bytes = layout.format().words_for(0) * sizeof(word);
  return std::clamp(budget.scratch_per_thread() / 8 / entry_bytes, std::size_t{1},
                    column_batch::most_rows);
}

}  // namespace

partial_groups::limits aggregating_sink::limits_for(const memory_budget& budget, bool shuffles) {
  const std::size_t scratch = budget.scratch_per_thread();
  return {std::min(scratch / (shuffles ? 5 : 4), largest_table), scratch / (shuffles ? 5 : 3)};
}

aggregating_sink::aggregating_sink(const group_query& query, partitions::inlet& inlet,
                                   entry_writer& unmerged, const memory_budget& budget,
                                   row_shuffle* shuffle, std::size_t worker_index)
    : column_sink(rows_at_once(query.layout(), budget), query.needs_positions()),
      query_(query),
      layout_(query.layout()),
      encoder_(query.encoder()),
      filter_(query),
      computed_(query),
      out_(query, inlet, unmerged, budget),
      own_(query, limits_for(budget, shuffle != nullptr)),
      samples_(query.sampled_columns().size()),
      discarded_(layout_.empty_state().begin(), layout_.empty_state().end()) {
  if (shuffle == nullptr) return;
  shuffle_.emplace(*shuffle, worker_index, [this](const column_batch& batch, partial_groups& into) {
    aggregate(batch, into);
  });
  shuffled_table_bytes_ = shuffle->table_bytes();
  own_.rely_on_others(shuffled_table_bytes_);
}

void aggregating_sink::check_columns(const column_batch& batch) {
  const column_batch placed = computed_.place(batch);
  try {
    check_rows(query_, placed, computed_);
  } catch (column_fault& fault) {
    // A row that is skipped for its cell still has a say in what that column holds.
    const std::vector<std::uint32_t>& sampled = query_.sampled_columns();
    for (std::size_t i = 0; i < sampled.size(); ++i)
      if (sampled[i] == fault.column)
        samples_[i].offer(placed.columns[fault.column].cell(fault.row));
    fault.column = computed_.input_at(fault.column);
    if (fault.column == batch.column_count) throw usage_error(fault.cause, fault.remedy);
    throw;
  }
}

void aggregating_sink::add_columns(const column_batch& batch) {
  const std::size_t filtered_samples = query_.first_sampled_unfiltered();
  try {
    const column_batch placed = computed_.place(batch);
    sample(placed, filtered_samples, samples_.size());
    const column_batch compared = filter_.apply(placed);
    if (filter_.has_unreadable()) check_columns(batch);
    if (const column_batch passing = computed_.apply(compared); passing.rows != 0) {
      rows_taken_ += passing.rows;
      sample(passing, 0, filtered_samples);
      aggregate(passing, own_);
    }
  } catch (const batch_has_fault&) {
    check_columns(batch);
    throw std::logic_error("a batch has a bad value that none of its rows has");
  }
  if (shuffle_) shuffle_->receive();
}

void aggregating_sink::sample(const column_batch& batch, std::size_t first, std::size_t end) {
  for (std::size_t i = first; i < end; ++i) {
    const column_view& column = batch.columns[query_.sampled_columns()[i]];
    for (std::size_t row = 0; row < batch.rows; ++row)
      if (const bytes cell = column.cell(row); !encoder_.rules.is_marker(cell))
        samples_[i].offer(cell);
  }
}

void aggregating_sink::aggregate(const column_batch& batch, partial_groups& into) {
  table_ = &into;
  into.find(batch, ids_.data(), misses_);
  const std::size_t missed = misses_.size();
  if (missed != 0 && &into == &own_ && shuffle_) shuffle_misses(batch);
  if (into.is_bypassed() && misses_.empty()) return into.review(batch.rows, missed, out_);

  if (!misses_.empty()) out_.add_rows(batch, misses_, states_.data());
  for (const folded_input& input : layout_.numbers()) add_numbers(batch, input);
  if (!layout_.picks().empty()) point_at_whole_states(batch.rows);
  for (const pick_aggregate& pick : layout_.picks()) add_picks(batch, pick);
  for (value_log& log : into.logs())
    log.add({batch, std::span(ids_).first(batch.rows), into.groups(), !misses_.empty(),
             [&](std::size_t row) { return key_of(row); }, out_.attachments()},
            numbers_);
  out_.send_rows();
  into.review(batch.rows, missed, out_);
}

void aggregating_sink::shuffle_misses(const column_batch& batch) {
  if (own_.is_bypassed() && !own_.others_would_pay()) return;
  const bool are_sent = shuffle_->send(batch, misses_);
  if (are_sent) misses_.clear();
  own_.rely_on_others(are_sent ? shuffled_table_bytes_ : 0);
}

void aggregating_sink::point_at_whole_states(std::size_t rows) {
  if (table_->is_bypassed()) return;
  word* const first = table_->states().whole_state(0);
  for (std::size_t row = 0, words = layout_.empty_state().size(); row < rows; ++row)
    if (ids_[row] != 0) states_[row] = first + ids_[row] * words;
}

bytes aggregating_sink::key_of(std::size_t row) const {
  if (ids_[row] != 0) return table_->groups().key_of(ids_[row]);
  const word* entry = states_[row] - 1;
  return layout_.format().key(entry);
}

void aggregating_sink::add_numbers(const column_batch& batch, const folded_input& input) {
  const column_view& column = batch.columns[input.column];
  partial_states& partials = table_->states();
  const decimal_column numbers = numbers_.read(column, batch.rows, partials.places_of(input));
  for (const std::uint32_t row : numbers.others) {
    if (ids_[row] == 0 && misses_.empty()) continue;  // It has been shuffled.
    const fixed_point number = column.number(row);
    if (number.scale > fixed_point::too_long) throw batch_has_fault{};
    out_.add_number(key_of(row), input, number, column.text_of_number(row));
  }

  if (!table_->is_bypassed())
    numbers.own_places == nullptr ? partials.add_numbers(input, numbers)
                                  : partials.add_wide_numbers(input, numbers);
  if (misses_.empty()) return;

  // The entry of a missed row is at the home scale, and takes only a number that is.
  left_out_.clear();
  const auto leave_out = [&](std::uint32_t row) {
    left_out_.emplace_back(row, std::exchange(states_[row], discarded_.data()));
  };
  for (const std::uint32_t row : numbers.is_all_at_home() ? row_list() : misses_) {
    if (scale_step::of(numbers.own_places[row]) == scale_step::home) continue;
    out_.add_number(key_of(row), input,
                    fixed_point_at(numbers.units[row], -numbers.own_places[row]), {});
    leave_out(row);
  }
  for (const row_list absent : {numbers.missing, numbers.others})
    std::ranges::for_each(absent, leave_out);
  add_to_states(input, numbers, misses_, states_.data());
  for (const auto& [row, state] : left_out_) states_[row] = state;
}

void aggregating_sink::add_picks(const column_batch& batch, const pick_aggregate& pick) {
  const column_view& column = batch.columns[pick.column];
  const bool is_by_position = pick.ranked <= pick_aggregate::ranking::last;
  for (std::size_t i = 0; i < batch.rows; ++i) {
    // From the end that wins, so that most rows lose by their positions alone.
    const std::size_t row = pick.ranked == pick_aggregate::ranking::last ? batch.rows - 1 - i : i;
    word* const held = states_[row] + pick.offset;
    const word position = is_by_position ? batch.position(row) : 0;
    if (is_by_position && pick.rank_of(position) > *held) continue;
    candidate found;
    const pick_aggregate::outcome result = pick.find(column, row, position, encoder_.rules, found);
    if (result == pick_aggregate::outcome::no_date) throw batch_has_fault{};
    if (result == pick_aggregate::outcome::missing || !pick.offer(held, found) || pick.fits(found))
      continue;

    byte_buffer digits;
    if (found.is_number()) {
      const sortable_number sortable(found.number, found.text);
      vector_writer write{digits.extend(sortable.size())};
      sortable(write);
      found.text = digits.view();
    }
    out_.attachments().add(key_of(row), attachment::kind::long_pick, pick.offset,
                           {reinterpret_cast<const char*>(&found.rank), sizeof found.rank},
                           found.text);
  }
}

std::uint64_t aggregating_sink::finish() {
  if (shuffle_) shuffle_->send_rest();
  own_.flush(out_);
  own_.logs().clear();
  out_.flush();
  return rows_taken_;
}

void aggregating_sink::finish_partition(std::size_t partition) {
  shuffle_.value().finish(partition, out_);
  out_.flush();
}

}  // namespace twinfold::cpu
