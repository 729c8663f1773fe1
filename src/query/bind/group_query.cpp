#include "query/bind/group_query.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "core/text.hpp"
#include "formats/csv/opening/number_styles.hpp"
#include "query/bind/date_formats.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

using content = column_survey::content;

constexpr std::uint32_t number_words = 3;  // A `sortable_number` of up to 36 digits.
constexpr std::size_t longest_text_in_lanes = 512;
constexpr std::size_t longest_unseen_text = 24;

/// The parts of `column_lanes` that an aggregate of numbers reads.
std::uint8_t parts_needed_by(aggregate_kind kind) {
  switch (kind) {
    case aggregate_kind::sum:
    case aggregate_kind::mean: return column_lanes::sum;
    case aggregate_kind::min: return column_lanes::min;
    case aggregate_kind::max: return column_lanes::max;
    case aggregate_kind::variance:
    case aggregate_kind::standard_deviation: return column_lanes::sum | column_lanes::squares;
    default: return 0;
  }
}

pick::ranking ranking_of(aggregate_kind kind, content holds) {
  if (kind == aggregate_kind::first) return pick::ranking::first;
  if (kind == aggregate_kind::last) return pick::ranking::last;
  if (holds == content::text) return pick::ranking::text;
  return kind == aggregate_kind::min ? pick::ranking::earliest : pick::ranking::latest;
}

column_role role_of(aggregate_kind kind) {
  switch (kind) {
    case aggregate_kind::count:
    case aggregate_kind::count_distinct: return column_role::count;
    case aggregate_kind::sum: return column_role::sum;
    case aggregate_kind::median:
    case aggregate_kind::quantile: return column_role::quantile;
    default: return takes_any_content(kind) ? column_role::value : column_role::quotient;
  }
}

/// Room for a quarter more than the longest seen. A text past that costs only time and memory.
std::uint32_t words_for_text(std::size_t longest) {
  const std::size_t size = longest == 0 ? longest_unseen_text : longest + longest / 4;
  return static_cast<std::uint32_t>(divide_up(std::min(size, longest_text_in_lanes), sizeof(word)));
}

}  // namespace

/// An aggregate, and where its value will be found.
struct group_query::planned : asked_aggregate {
  content holds = content::numbers;
  std::size_t longest_cell = 0;

  bool is_tallied = false;
  std::size_t index = 0;  ///< Among the tallied columns, or else the picks or the number columns.
  std::size_t quantile_index = 0;

  bool is_quantile() const {
    return kind == aggregate_kind::median || kind == aggregate_kind::quantile;
  }
  std::uint8_t parts() const { return holds == content::numbers ? parts_needed_by(kind) : 0; }
  bool is_pick() const { return takes_any_content(kind) && parts() == 0; }
};

group_query::group_query(const table_input& table, const group_options& options)
    : finder_(table),
      missing_markers_(join_markers(options.table.missing)),
      date_format_(checked_date_format(options.date_format)),
      filter_(options.where, finder_, date_format_),
      rows_(table) {
  job_.extras.rules = {0, missing_markers_, date_format_, !finder_.is_typed()};
  add_keys(read_keys(options.by, finder_));
  std::vector<planned> aggregates;
  for (asked_aggregate& asked : read_aggregates(options.aggregates, finder_))
    aggregates.push_back({std::move(asked)});
  finder_.is_typed() ? settle_typed_contents(aggregates) : settle_contents(aggregates, table);
  for (const planned& each : aggregates)
    columns_.push_back(
        {each.name, each.holds == content::numbers, role_of(each.kind), each.position});
  order_ = resolve_order(options.sort, options.limit, options.top, job_.key_columns, columns_);

  // The columns that have lanes must be the first of the numbers.
  add_lanes(aggregates);
  add_tallies(aggregates);
  add_picks(aggregates);
  place_tally_outputs();
  job_.extras.filter = filter_.placed_in(selected_);
  job_.extras.rules.text_columns = static_cast<std::uint32_t>(selected_.texts.size());
  if (!finder_.is_empty()) rows_ = table.select(selected_.texts, selected_.numbers);
  if (!finder_.is_empty() && !options.where.empty()) screen_rows();
  if (finder_.is_typed()) mark_whole_keys();

  maker_ = {{tallies_.format, job_.key_columns}, {}, options.round};
  for (const planned& each : aggregates) maker_.aggregates.push_back(reader_of(each));
  for (const pick& each : picks_) maker_.picks.push_back(each.lanes);
  for (const tally_outputs& column : tallies_.columns)
    for (const auto& each : column.quantiles) maker_.picks.push_back(each.lanes);
}

std::optional<plain_group_job> group_query::plain_job() const {
  const bool has_squares = std::ranges::any_of(
      job_.numbers.parts, [](unsigned parts) { return (parts & column_lanes::squares) != 0; });
  if (has_squares || !job_.extras.filter.conditions.empty() || !key_parts_.empty() ||
      !picks_.empty() || !tallied_.empty())
    return std::nullopt;
  return plain_group_job{job_.key_columns, job_.counts_rows, job_.numbers};
}

void group_query::add_keys(const std::vector<asked_key>& keys) {
  for (const asked_key& key : keys) {
    selected_.texts.push_back(key.position);
    const bool is_whole = key.part.taken == key_part::kind::whole;
    columns_.push_back(
        {key.name, false, is_whole ? column_role::key : column_role::key_part, key.position});
    key_parts_.push_back(key.part);
  }
  if (std::ranges::all_of(key_parts_,
                          [](key_part part) { return part.taken == key_part::kind::whole; }))
    key_parts_.clear();
  job_.key_columns = static_cast<std::uint32_t>(keys.size());
  job_.extras.key_parts = key_parts_;
  if (finder_.is_typed()) selected_.unshared = keys.size();
}

void group_query::settle_contents(std::vector<planned>& aggregates, const table_input& table) {
  // A column that is also summed must hold numbers, and needs no look.
  std::set<std::size_t> of_numbers;
  for (const planned& each : aggregates)
    if (each.is_quantile() || (each.parts() & column_lanes::sum) != 0)
      of_numbers.insert(each.position);
  const auto is_extreme = [](const planned& each) { return parts_needed_by(each.kind) != 0; };
  const auto needs_survey = [&](const planned& each) {
    return takes_any_content(each.kind) &&
           !(is_extreme(each) && !each.declared && of_numbers.contains(each.position));
  };
  std::vector<std::size_t> positions;
  for (const planned& each : aggregates)
    if (needs_survey(each)) find_or_append(positions, each.position);
  if (positions.empty() || finder_.is_empty()) return;

  const std::vector<column_survey> surveys =
      survey_columns(table, positions, filter_, job_.extras.rules);
  for (planned& each : aggregates) {
    if (!needs_survey(each)) continue;
    const column_survey& found = surveys[find_or_append(positions, each.position)];
    each.holds = found.holds;
    if (found.holds == content::nothing)
      each.holds = is_extreme(each) ? content::numbers : content::text;
    if (found.holds == content::numbers && found.has_padded_numbers && !is_extreme(each))
      each.holds = content::text;
    each.holds = each.declared.value_or(each.holds);
    each.longest_cell = found.longest_cell;
  }
}

void group_query::settle_typed_contents(std::vector<planned>& aggregates) const {
  for (planned& each : aggregates) {
    if (role_of(each.kind) == column_role::count) continue;
    const typed_column& column = finder_.typed(each.position);
    if (takes_any_content(each.kind))
      each.holds = each.declared.value_or(column.kind == value_kind::text ? content::text
                                                                          : content::numbers);
    else if (column.kind == value_kind::moment)
      throw usage_error(fmt::format("{} needs numbers, but column {} holds dates or times",
                                    each.name, quote_for_message(column.name)),
                        "Ask for its min, max, first or last, or cast it to numbers.");
  }
}

// A tallied column's other aggregates come from its tallies, so that those need no lanes for them.
void group_query::add_lanes(std::vector<planned>& aggregates) {
  std::set<std::size_t> tallied;
  for (const planned& each : aggregates)
    if (each.is_quantile()) tallied.insert(each.position);
  for (planned& each : aggregates) {
    each.is_tallied = each.is_quantile() || each.kind == aggregate_kind::count_distinct ||
                      (each.parts() != 0 && tallied.contains(each.position));
    job_.counts_rows |= each.is_tallied || each.kind == aggregate_kind::count;
    if (each.is_tallied || each.parts() == 0) continue;
    each.index = selected_.add(each.position, true).index;
    if (each.index == any_columns::most)
      throw usage_error(fmt::format("over {} columns have aggregates", any_columns::most),
                        "Share them among several runs.");
    job_.numbers.parts[each.index] |= each.parts();
  }
  job_.numbers.count = static_cast<std::uint32_t>(selected_.numbers.size());
}

void group_query::add_tallies(std::vector<planned>& aggregates) {
  for (planned& each : aggregates) {
    if (!each.is_tallied) continue;
    const bool as_number = each.kind != aggregate_kind::count_distinct;
    each.index = find_or_append(tallied_, selected_.add(each.position, as_number));
    tallies_.columns.resize(tallied_.size());
    tally_outputs& outputs = tallies_.columns[each.index];
    outputs.parts |= each.parts();
    each.quantile_index = outputs.quantiles.size();
    if (each.is_quantile()) outputs.quantiles.push_back({each.fraction, {0, number_words}});
  }
  job_.extras.tallied = tallied_;
}

void group_query::add_picks(std::vector<planned>& aggregates) {
  for (planned& each : aggregates) {
    if (!each.is_pick()) continue;
    const bool as_number = each.holds == content::numbers;
    const pick_lanes lanes{job_.lane_count(),
                           as_number ? number_words : words_for_text(each.longest_cell),
                           each.kind == aggregate_kind::max};
    job_.extras.pick_lane_count += lanes.size();
    each.index = picks_.size();
    picks_.push_back(
        {ranking_of(each.kind, each.holds), selected_.add(each.position, as_number), lanes});
  }
  job_.extras.picks = picks_;
}

void group_query::place_tally_outputs() {
  std::uint32_t lane = job_.lane_count();
  for (tally_outputs& outputs : tallies_.columns) {
    outputs.first_lane = std::exchange(lane, lane + column_lanes::size(outputs.parts));
    for (auto& each : outputs.quantiles)
      each.lanes.first_lane = std::exchange(lane, lane + each.lanes.size());
  }
  tallies_.format = {lane};
}

void group_query::screen_rows() {
  screen_.needs_number.resize(selected_.numbers.size());
  for (const condition& each : job_.extras.filter.conditions)
    if (each.place.is_number) screen_.needs_number[each.place.index] = true;
  if (std::ranges::count(screen_.needs_number, false) == 0) return;

  screen_.select = [&extras = job_.extras](const record_batch batch, std::uint32_t* wanted) {
    std::size_t count = batch.count;
    std::iota(wanted, wanted + count, 0);
    for (const condition test : extras.filter.conditions) {
      for (const std::uint32_t record : std::span(wanted, std::exchange(count, 0))) {
        wanted[count] = record;
        count += extras.filter.judge(test, batch.get<row>(record), extras.rules) !=
                         row_filter::verdict::fails
                     ? 1
                     : 0;
      }
    }
    return count;
  };
  const auto screened = std::make_shared<input_plan>(plan_of(rows_));
  screened->screen = &screen_;
  rows_ = table_input(screened);
}

void group_query::mark_whole_keys() {
  const auto marked = std::make_shared<input_plan>(plan_of(rows_));
  for (const output_column& column : std::span(columns_).first(job_.key_columns))
    marked->whole_keys.push_back(column.role == column_role::key);
  rows_ = table_input(marked);
}

shared_reader group_query::reader_of(const planned& aggregate) const {
  const group_format format = maker_.format;
  const std::size_t index = aggregate.index;
  if (aggregate.kind == aggregate_kind::count) return make_count_reader(0);
  if (aggregate.kind == aggregate_kind::count_distinct)
    return make_count_reader(tallies_.columns[index].first_lane);
  if (aggregate.is_quantile())
    return make_pick_reader(format,
                            tallies_.columns[index].quantiles[aggregate.quantile_index].lanes);
  if (aggregate.is_pick()) {
    const bool is_date = aggregate.holds != content::numbers && aggregate.holds != content::text;
    return make_pick_reader(format, picks_[index].lanes,
                            is_date ? std::optional(date_format_) : std::nullopt);
  }

  const number_column_lanes column =
      aggregate.is_tallied
          ? number_column_lanes{format, tallies_.columns[index].first_lane,
                                tallies_.columns[index].parts}
          : number_column_lanes{format, job_.first_lane(index), job_.numbers.parts[index]};
  if (aggregate.kind == aggregate_kind::mean) return make_mean_reader(column);
  if ((aggregate.parts() & column_lanes::squares) != 0)
    return make_variance_reader(column, aggregate.kind == aggregate_kind::standard_deviation);
  return make_part_reader(column, aggregate.parts());
}

}  // namespace twinfold::detail
