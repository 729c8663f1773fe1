#include "query/cpu/aggregating_sink.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "query/cpu/first_fault.hpp"

namespace twinfold::cpu {

using namespace detail;

namespace {

constexpr std::size_t largest_table = 32 << 20;
constexpr std::size_t rows_per_review = 16 << 10;
constexpr std::size_t longest_bypass = 16 << 20;  // In rows.

constexpr auto all_rows = [] {
  std::array<std::uint32_t, column_batch::most_rows> rows{};
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}();

/// Fewer where states are so large that a batch of entries would not fit the scratch.
std::size_t rows_at_once(const state_layout& layout, const memory_budget& budget) {
  const std::size_t entry_bytes = layout.format().words_for(0) * sizeof(word);
  return std::clamp(budget.scratch_per_thread() / 8 / entry_bytes, std::size_t{1},
                    column_batch::most_rows);
}

}  // namespace

aggregating_sink::aggregating_sink(const group_query& query, partitions::inlet& inlet,
                                   entry_writer& unmerged, const memory_budget& budget)
    : column_sink(rows_at_once(query.layout(), budget), query.needs_positions()),
      query_(query),
      layout_(query.layout()),
      encoder_(query.encoder()),
      most_table_bytes_(std::min(
          budget.scratch_per_thread() / 4,
          getenv("TF_TABLE") ? std::size_t(atol(getenv("TF_TABLE"))) << 20 : largest_table)),
      filter_(query),
      out_(query, inlet, unmerged, budget),
      samples_(query.sampled_columns().size()),
      discarded_(layout_.empty_state().begin(), layout_.empty_state().end()) {
  for (const collected_input& input : layout_.collected())
    logs_.emplace_back(input, logs_.size(), encoder_.rules.is_text_source, out_.attachments(),
                       budget.scratch_per_thread() / 3 / layout_.collected().size());
}

void aggregating_sink::check_columns(const column_batch& batch) {
  try {
    check_rows(query_, batch);
  } catch (const column_fault& fault) {
    // A row that is skipped for its cell still has a say in what that column holds.
    const std::vector<std::uint32_t>& sampled = query_.sampled_columns();
    for (std::size_t i = 0; i < sampled.size(); ++i)
      if (sampled[i] == fault.column)
        samples_[i].offer(batch.columns[fault.column].cell(fault.row));
    throw;
  }
}

void aggregating_sink::add_columns(const column_batch& batch) {
  try {
    if (const column_batch passing = filter_.apply(batch); passing.rows != 0) aggregate(passing);
  } catch (const batch_has_fault&) {
    check_rows(query_, batch);
    throw std::logic_error("a batch has a bad value that none of its rows has");
  }
}

void aggregating_sink::aggregate(const column_batch& batch) {
  rows_taken_ += batch.rows;
  for (std::size_t i = 0; i < samples_.size(); ++i) {
    const column_view& column = batch.columns[query_.sampled_columns()[i]];
    for (std::size_t row = 0; row < batch.rows; ++row)
      if (const bytes cell = column.cell(row); !encoder_.rules.is_marker(cell))
        samples_[i].offer(cell);
  }
  find_groups(batch);
  if (!misses_.empty()) out_.add_rows(batch, misses_, states_.data());
  for (const folded_input& input : layout_.numbers()) add_numbers(batch, input);
  if (!layout_.picks().empty()) point_at_whole_states(batch.rows);
  for (const pick_aggregate& pick : layout_.picks()) add_picks(batch, pick);
  for (value_log& log : logs_)
    log.add({batch, std::span(ids_).first(batch.rows), table_->groups,
             [&](std::size_t row) { return key_of(row); }},
            numbers_);
  out_.send_rows();
  review(batch.rows);
}

void aggregating_sink::find_groups(const column_batch& batch) {
  if (!table_) table_.emplace(group_ids(encoder_, most_table_bytes_), partial_states(layout_));
  const std::span ids = std::span(ids_).first(batch.rows);
  if (rows_to_bypass_ != 0) {
    std::ranges::fill(ids, 0);
    misses_.assign(all_rows.begin(), all_rows.begin() + batch.rows);
    return;
  }
  const bool has_room = table_->groups.bytes() + table_->states.bytes() < most_table_bytes_;
  table_->groups.find(batch, has_room, ids.data());
  table_->states.add_rows(ids, table_->groups.size());
  misses_.clear();
  for_each_uncoded(ids.data(), ids.size(), [&](std::uint32_t row) { misses_.push_back(row); });
}

void aggregating_sink::point_at_whole_states(std::size_t rows) {
  if (rows_to_bypass_ != 0) return;
  word* const first = table_->states.whole_state(0);
  for (std::size_t row = 0, words = layout_.empty_state().size(); row < rows; ++row)
    if (ids_[row] != 0) states_[row] = first + ids_[row] * words;
}

bytes aggregating_sink::key_of(std::size_t row) const {
  if (ids_[row] != 0) return table_->groups.key_of(ids_[row]);
  const word* entry = states_[row] - 1;
  return layout_.format().key(entry);
}

void aggregating_sink::add_numbers(const column_batch& batch, const folded_input& input) {
  const column_view& column = batch.columns[input.column];
  partial_states& partials = table_->states;
  const decimal_column numbers = numbers_.read(column, batch.rows, partials.places_of(input));
  for (const std::uint32_t row : numbers.others) {
    const fixed_point number = column.number(row);
    if (number.scale > fixed_point::too_long) throw batch_has_fault{};
    out_.add_number(key_of(row), input, number, column.text_of_number(row));
  }

  row_list wide_rows = misses_;
  if (rows_to_bypass_ == 0 && numbers.own_places == nullptr) {
    partials.add_numbers(input, numbers, column);
  } else if (rows_to_bypass_ == 0) {
    partials.skip_numbers(input);
    point_at_whole_states(batch.rows);
    wide_rows = std::span(all_rows).first(batch.rows);
  }
  if (wide_rows.empty()) return;
  saved_states_.clear();
  for (const row_list absent : {numbers.missing, numbers.others})
    for (const std::uint32_t row : absent)
      saved_states_.push_back(std::exchange(states_[row], discarded_.data()));
  add_to_states(input, numbers, wide_rows, states_.data());
  for (word* const* saved = saved_states_.data();
       const row_list absent : {numbers.missing, numbers.others})
    for (const std::uint32_t row : absent) states_[row] = *saved++;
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

// With keys in no order, the share of rows that find their group is the share of all groups that
// the table has. A table is given up where that says that it could not hold a third of them.
// Another is tried at once if this one paid, as it does on sorted keys, and otherwise after a
// longer pause.
void aggregating_sink::review(std::size_t rows) {
  if (rows_to_bypass_ != 0) {
    rows_to_bypass_ -= std::min(rows, rows_to_bypass_);
    return;
  }
  table_->rows += rows - misses_.size();
  rows_missed_ += misses_.size();
  if ((rows_seen_ += rows) < rows_per_review) return;
  const std::size_t groups = table_->groups.size();
  const std::size_t seen = std::exchange(rows_seen_, 0);
  const std::size_t hits =
      seen - std::exchange(rows_missed_, 0) - (groups - std::exchange(groups_before_, groups));
  const std::size_t held = table_->groups.bytes() + table_->states.bytes();
  if (3 * hits * most_table_bytes_ >=
      seen * std::min(held, most_table_bytes_) / (held < most_table_bytes_ ? 2 : 1))
    return;

  const bool has_paid = groups != 0 && table_->rows >= 2 * groups;
  flush_table();
  next_bypass_ = has_paid ? 0 : std::clamp(4 * next_bypass_, 16 * rows_per_review, longest_bypass);
  rows_to_bypass_ = next_bypass_;
}

void aggregating_sink::flush_table() {
  if (!table_) return;
  for (value_log& log : logs_) log.flush(table_->groups);
  for (std::size_t id = 1; id <= table_->groups.size(); ++id)
    table_->states.write_state(id, out_.add_state(table_->groups.key_of(id)));
  table_.reset();
  groups_before_ = 0;
}

std::uint64_t aggregating_sink::finish() {
  flush_table();
  logs_.clear();
  out_.flush();
  return rows_taken_;
}

}  // namespace twinfold::cpu
