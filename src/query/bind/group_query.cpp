#include "query/bind/group_query.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "formats/csv/opening/number_styles.hpp"
#include "query/bind/date_formats.hpp"
#include "query/bind/filter_pushdown.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

bool is_extreme(aggregate_kind kind) {
  return kind == aggregate_kind::min || kind == aggregate_kind::max;
}

/// What an aggregate takes a column of that type for.
column_content content_for(aggregate_kind kind, const inferred_type& type) {
  using enum column_content;
  if (type.holds == nothing) return is_extreme(kind) ? numbers : text;
  if (type.holds == other_dates) return dates;
  return type.holds == numbers && type.has_padded_numbers && !is_extreme(kind) ? text : type.holds;
}

pick_aggregate::ranking ranking_of(aggregate_kind kind, column_content holds) {
  using enum pick_aggregate::ranking;
  if (!is_extreme(kind)) return kind == aggregate_kind::first ? first : last;
  if (holds == column_content::text) return kind == aggregate_kind::min ? least : greatest;
  return kind == aggregate_kind::min ? earliest : latest;
}

/// Room for a quarter more than the longest seen. A text past that costs only time and memory.
std::uint32_t words_for_text(std::size_t longest) {
  constexpr std::size_t unseen = 40, most = 512;
  const std::size_t size = longest == 0 ? unseen : std::min(longest + longest / 4, most);
  return static_cast<std::uint32_t>(divide_up(size, sizeof(word)));
}

/// The column whose values come out as they went in, with their dictionary if it has an order.
void keep_type(output_column& shown, std::size_t position, const column_finder& columns,
               bool keeps_dictionary) {
  shown.source = columns.field_at(position);
  if (keeps_dictionary)
    shown.dictionary = columns.categories_of(position);
  else
    shown.source = {
        "", shown.source.values, {}, false, shown.source.indices ? "" : shown.source.metadata};
  shown.is_number =
      shown.source.values.is_number() && !(shown.source.is_ordered && !shown.is_key());
}

}  // namespace

group_query::group_query(input_plan table, const group_options& options, known_types known)
    : whole_(std::move(table)),
      missing_markers_(join_markers(options.table.missing)),
      date_format_(checked_date_format(options.date_format)),
      rules_{missing_markers_, date_format_, !finder_.is_typed()},
      types_(std::move(known)),
      checks_guesses_(types_.empty()),
      round_(options.round),
      is_exact_(options.exact),
      is_sharded_(options.sharded) {
  for (const std::string& condition : options.where) filter_.add(condition, finder_, rules_);
  const std::vector<asked_key> keys = read_keys(options.by, finder_);
  const std::vector<asked_aggregate> asked = read_aggregates(options.aggregates, finder_);
  if (!finder_.is_typed()) guess_missing_types(asked);
  for (const asked_key& key : keys) add_key(key);
  for (const asked_aggregate& each : asked) add_aggregate(each);
  order_ = resolve_order(options.sort, options.limit, options.top, keys_.size(), columns_);
  narrow_input();
}

group_query::group_query(input_plan texts, const count_options& options)
    : whole_(std::move(texts)),
      rules_{.is_text_source = !finder_.is_typed()},
      sorts_by_bytes_(true),
      is_sharded_(options.sharded) {
  if (finder_.is_typed() && whole_.selected.size() != 1)
    throw input_error({whole_.sources[0].name()},
                      fmt::format("it has {}", counted(whole_.selected.size(), "column")),
                      "Select the one to count, or group by it.");
  const column_type& type = finder_.field_at(0).values;
  key_column& key =
      keys_.emplace_back(key_column{{finder_.request(0, column_form::stored)}, {}, type.is_text()});
  if (finder_.is_typed()) filter_.drop_missing(key.column);
  if (key.is_text)
    key.part = {.folds_case = options.ignore_case, .strips_punctuation = options.strip_punctuation};
  if (!key.part.is_whole()) characters_ = unicode_facts();
  keep_type(columns_.emplace_back(output_column{options.words ? "word" : "line"}), 0, finder_,
            false);
  if (type.stored == storage::fixed_text) columns_[0].source.values = column_type("z");

  add_aggregate({aggregate_kind::count, 0, "count"});
  order_ = resolve_order(options.sort, options.limit, options.top, keys_.size(), columns_);
  if (order_.columns.empty()) order_.columns = {{keys_.size(), true}};
  narrow_input();
}

bool group_query::needs_positions() const {
  return std::ranges::any_of(layout_.picks(), [](const pick_aggregate& pick) {
    return pick.ranked <= pick_aggregate::ranking::last;
  });
}

void group_query::add_key(const asked_key& key) {
  output_column& shown =
      columns_.emplace_back(output_column{key.name, false, column_role::key_part});
  if (key.part.is_date()) {
    keys_.push_back({finder_.request_dates(key.position, column_form::local_time), key.part});
  } else if (!key.part.is_whole()) {
    keys_.push_back({{finder_.request(key.position, column_form::text)}, key.part});
  } else {
    shown.role = column_role::key;
    const field& described = finder_.field_at(key.position);
    const column_form form = described.is_ordered ? column_form::place : column_form::stored;
    keys_.push_back({{finder_.request(key.position, form)},
                     {},
                     described.values.is_text() && !described.is_ordered});
    keep_type(shown, key.position, finder_, true);
  }
}

void group_query::guess_missing_types(const std::vector<asked_aggregate>& asked) {
  // The extremes of a column that is also summed must be those of numbers, and need no guess.
  const auto is_summed = [&](std::size_t position) {
    return std::ranges::any_of(asked, [=](const asked_aggregate& each) {
      return each.position == position && !takes_any_content(each.kind) &&
             each.kind != aggregate_kind::count && each.kind != aggregate_kind::count_distinct;
    });
  };
  std::vector<std::size_t> positions;
  for (const asked_aggregate& each : asked)
    if (takes_any_content(each.kind) &&
        (!is_extreme(each.kind) || each.declared || !is_summed(each.position)))
      find_or_append(positions, each.position);
  if (positions.empty() || finder_.is_empty()) return;
  const std::vector<inferred_type> guesses = guess_types(finder_, positions, filter());
  for (std::size_t i = 0; i < positions.size(); ++i)
    types_.try_emplace(positions[i], guesses[i]).first->second.longest_cell =
        guesses[i].longest_cell;
  for (const std::size_t position : positions)
    if (is_summed(position)) summed_.push_back(position);
}

void group_query::add_aggregate(const asked_aggregate& asked) {
  output_column shown{asked.name, true};
  if (asked.kind == aggregate_kind::count) {
    aggregates_.emplace_back(count_aggregate(layout_.count_rows()));
  } else if (asked.kind == aggregate_kind::count_distinct) {
    const column_type& type = finder_.field_at(asked.position).values;
    const key_column values{{finder_.request(asked.position, column_form::stored)},
                            {},
                            type.is_text() || type.width > sizeof(word)};
    aggregates_.emplace_back(distinct_aggregate(layout_, values));
  } else {
    aggregates_.push_back(takes_any_content(asked.kind) ? bind_value(asked, shown)
                                                        : bind_arithmetic(asked, shown));
  }
  shown.role = std::visit([](const auto& each) { return each.role; }, aggregates_.back());
  columns_.push_back(std::move(shown));
}

any_aggregate group_query::bind_arithmetic(const asked_aggregate& asked, output_column& shown) {
  const field& described = finder_.field_at(asked.position);
  const column_type& type = described.values;
  const bool is_duration = type.means == meaning::duration;
  if (type.is_temporal() || (is_duration && asked.kind == aggregate_kind::variance))
    throw usage_error(fmt::format("{} needs numbers, but column {} holds {}", asked.name,
                                  quote_for_message(described.name),
                                  is_duration ? "durations" : "dates or times"),
                      is_duration ? "Ask for its stddev, or cast it to numbers."
                                  : "Ask for its min, max, first or last, or cast it to numbers.");
  const std::uint32_t column = finder_.request(asked.position, column_form::number);
  shown.source.values = type;
  shown.is_number = !is_duration;
  if (is_duration && asked.kind != aggregate_kind::sum) {
    shown.source.values = column_type("tDn");
    shown.unit_shift =
        static_cast<int>(count_digits(shown.source.values.units_per_day / type.units_per_day)) - 1;
  }
  switch (asked.kind) {
    case aggregate_kind::sum: return sum_aggregate(layout_, column);
    case aggregate_kind::mean: return mean_aggregate(layout_, column);
    case aggregate_kind::variance: return variance_aggregate(layout_, column, false);
    case aggregate_kind::standard_deviation: return variance_aggregate(layout_, column, true);
    default:
      return quantile_aggregate(layout_, column, type.stored == storage::floats ? type.width : 0,
                                asked.fraction);
  }
}

any_aggregate group_query::bind_value(const asked_aggregate& asked, output_column& shown) {
  using enum column_content;
  const field& described = finder_.field_at(asked.position);
  const bool is_by_place = described.is_ordered && is_extreme(asked.kind) && !asked.declared;
  const auto guess = types_.find(asked.position);
  const inferred_type type = guess != types_.end() ? guess->second : inferred_type();
  const bool must_be_numbers =
      is_extreme(asked.kind) && std::ranges::count(summed_, asked.position) != 0;
  column_content holds = must_be_numbers ? numbers : content_for(asked.kind, type);
  if (finder_.is_typed() && !is_by_place && described.values.is_text())
    holds = described.holds_numbers && is_extreme(asked.kind) ? numbers : text;
  else if (finder_.is_typed())
    holds = numbers;
  holds = asked.declared.value_or(holds);

  const column_form form = is_by_place        ? column_form::place
                           : holds == numbers ? column_form::number
                                              : column_form::text;
  const std::uint32_t column = finder_.request(asked.position, form);
  shown.role = column_role::value;
  shown.is_number = holds == numbers;
  if (finder_.is_typed() && (is_by_place || (holds == numbers) != described.values.is_text()))
    keep_type(shown, asked.position, finder_, is_by_place);

  // A cell that contradicts a guess of numbers or dates is an error to an extreme, if rows are not
  // skipped.
  const bool could_be_silent =
      !is_extreme(asked.kind) || holds == text || whole_.table.skip_bad_rows;
  if (checks_guesses_ && guess != types_.end() && !asked.declared && !must_be_numbers &&
      could_be_silent) {
    sampled_columns_.push_back(column);
    sampled_aggregates_.push_back(asked);
  }

  if (holds == numbers && asked.kind == aggregate_kind::min) return min_aggregate(layout_, column);
  if (holds == numbers && asked.kind == aggregate_kind::max) return max_aggregate(layout_, column);
  if (holds == numbers)
    return layout_.place({column, ranking_of(asked.kind, holds), pick_aggregate::shown::number});
  return layout_.place({column, ranking_of(asked.kind, holds),
                        holds == text ? pick_aggregate::shown::text : pick_aggregate::shown::date,
                        words_for_text(type.longest_cell)});
}

void group_query::narrow_input() {
  narrowed_ = finder_.narrowed();
  const row_filter conditions = filter();
  if (conditions.conditions.empty()) return;
  sample_filter_.tests_column.resize(narrowed_.requests.size());
  if (!finder_.is_empty())
    for (const condition& each : conditions.conditions)
      sample_filter_.tests_column[each.column] = true;
  sample_filter_.may_want = [conditions](const column_view* columns, std::size_t row) {
    const condition* blamed = nullptr;
    return conditions.judge(columns, row, blamed) != row_filter::verdict::fails;
  };
  sample_filter_.may_pass = [conditions](std::size_t column, const column_bounds& bounds) {
    return may_pass(conditions, column, bounds);
  };
  narrowed_.filter = &sample_filter_;
}

std::optional<group_query::correction> group_query::check_guesses(
    const std::vector<content_sample>& samples) const {
  correction found{types_, {}};
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const asked_aggregate& asked = sampled_aggregates_[i];
    const inferred_type type = infer_type(samples[i], rules_, whole_.table.symbol);
    if (type.holds == column_content::nothing) continue;
    if (content_for(asked.kind, type) != content_for(asked.kind, types_.at(asked.position)))
      found.column = asked.name;
    found.types[asked.position] = type;
  }
  return found.column.empty() ? std::nullopt : std::optional(found);
}

}  // namespace twinfold::detail
