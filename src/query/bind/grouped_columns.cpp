// The part of `group_query` that binds its keys and aggregates.
#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "query/bind/group_query.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

using expr::purpose;
using expr::value_type;

bool is_extreme(aggregate_kind kind) {
  return kind == aggregate_kind::min || kind == aggregate_kind::max;
}

/// What an aggregate takes a column of that type for.
column_content content_for(aggregate_kind kind, const inferred_type& type) {
  using enum column_content;
  if (type.holds == nothing) return is_extreme(kind) ? numbers : text;
  if (type.holds == other_dates) return dates;
  if (type.holds == clocks && !is_extreme(kind)) return text;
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

bool has_zone(const expr::term& computed) {
  return !computed->facts.zone.empty() && computed.natural(purpose::showing) == value_type::instant;
}

value_type type_declared_as(column_content holds) {
  return holds == column_content::numbers  ? value_type::number
         : holds == column_content::dates  ? value_type::instant
         : holds == column_content::clocks ? value_type::time
                                           : value_type::text;
}

}  // namespace

std::uint32_t group_query::request(const expr::term& computed, expr::wanted_form form) {
  aggregates_row_test_ |= computed.as(form) == row_test_;
  return finder_.request_computed(computed.as(form), form.type == value_type::text);
}

// A zone's clocks show some times twice, so a typed column's instants are told apart in UTC.
std::uint32_t group_query::request_distinct(const expr::term& computed) {
  if (!has_zone(computed)) return request(computed, value_type::text);
  const expr::term_builder& build = scope_.build();
  const expr::node_id in_utc =
      build.convert(computed.as(value_type::instant), value_type::timestamp, value_type::text);
  return finder_.request_computed(build.add(expr::op::concat, {in_utc, build.text("Z")}), true);
}

void group_query::add_counted_text(const count_options& options) {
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
}

// It is grouped as text, whose form does not depend on a batch's scale.
void group_query::add_computed_key(const asked_key& key, output_column& shown) {
  const expr::term computed = scope_.term_at(key.position);
  keys_.push_back(
      {{key.part.is_whole() ? request_distinct(computed) : request(computed, value_type::text)},
       key.part});
  if (!key.part.is_whole()) return;
  shown.role = column_role::key;
  const value_type type = computed.type_for(purpose::showing);
  shown.is_number = type == value_type::number;
  if (shown.is_number)
    shown.key_type =
        column_type(computed->facts.places == 0 && !computed->facts.is_rounded ? "l" : "g");
  else if (has_zone(computed))
    shown.key_type = expr::column_type_of(type, computed->facts, zone_);
  else if (type != value_type::text && type != value_type::time)
    shown.key_type = expr::column_type_of(std::min(type, value_type::timestamp), {}, {});
}

void group_query::add_key(const asked_key& key) {
  output_column& shown =
      columns_.emplace_back(output_column{key.name, false, column_role::key_part});
  if (column_finder::is_added(key.position)) {
    add_computed_key(key, shown);
  } else if (key.part.is_date()) {
    keys_.push_back({finder_.request_dates(key.position, column_form::local_time), key.part});
  } else if (!key.part.is_whole()) {
    keys_.push_back({{finder_.request(key.position, column_form::text)}, key.part});
    // Such a part is more likely a slip for a bin than a wish for one digit.
    const inferred_type content = key.part.count == 1 && key.part.first != 0
                                      ? scope_.content_of(key.position)
                                      : inferred_type();
    if (content.holds == column_content::numbers &&
        (finder_.is_typed() || key.part.first >= content.longest_cell))
      finder_.warnings.push_back(
          fmt::format("{} is character {} of each number. For ranges of numbers, write :bin={}.",
                      quote_for_message(key.name), key.part.first + 1, key.part.first + 1));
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
             each.kind != aggregate_kind::count && each.kind != aggregate_kind::count_distinct &&
             each.kind < aggregate_kind::largest;
    });
  };
  std::vector<std::size_t> positions;
  for (const asked_aggregate& each : asked)
    if (takes_any_content(each.kind) && !column_finder::is_added(each.position) &&
        (!is_extreme(each.kind) || each.declared || !is_summed(each.position)))
      find_or_append(positions, each.position);
  if (positions.empty() || finder_.is_empty() || finder_.is_typed()) return;
  const std::vector<inferred_type> guesses = guess_types(filtered_.value(), positions, filter());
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
    aggregates_.push_back(bind_cells(asked, shown));
  } else if (asked.extremes != 0) {
    aggregates_.push_back(bind_extremes(asked, shown));
  } else if (!takes_any_content(asked.kind)) {
    aggregates_.push_back(bind_arithmetic(asked, shown));
  } else {
    aggregates_.push_back(column_finder::is_added(asked.position)
                              ? bind_computed_value(asked, shown)
                              : bind_value(asked, shown));
  }
  shown.role = std::visit([](const auto& each) { return each.role; }, aggregates_.back());
  columns_.push_back(std::move(shown));
}

any_aggregate group_query::bind_cells(const asked_aggregate& asked, output_column& shown) {
  if (!column_finder::is_added(asked.position)) {
    const column_type& type = finder_.field_at(asked.position).values;
    return distinct_aggregate(layout_, {{finder_.request(asked.position, column_form::stored)},
                                        {},
                                        type.is_text() || type.width > sizeof(word)});
  }
  const key_column texts{{request_distinct(scope_.term_at(asked.position))}};
  if (!asked.finds_mode && !asked.separator) return distinct_aggregate(layout_, texts);
  shown.is_number = false;
  if (asked.finds_mode) return mode_aggregate(layout_, texts);
  return joined_aggregate(layout_, texts, separators_.emplace_back(*asked.separator));
}

any_aggregate group_query::bind_extremes(const asked_aggregate& asked, output_column& shown) {
  const bool are_largest = asked.kind == aggregate_kind::largest;
  const expr::term values = scope_.term_at(asked.position);
  const value_type type = values.type_for(purpose::arithmetic);
  if (type == value_type::text && values->is == expr::term::certainty::known)
    throw usage_error(fmt::format("{} needs numbers or dates, and gets text", asked.name),
                      "Cast it, or make it a key and give --sort, --limit and --per.");
  if (column_finder::is_added(asked.position) ||
      (!finder_.is_typed() && type >= value_type::date)) {
    const value_type own = type == value_type::text ? value_type::number : type;
    set_computed_type(shown, own, values->facts, zone_);
    return extremes_aggregate(layout_, request(values, own), 0, asked.extremes, are_largest);
  }
  const column_type& stored = finder_.field_at(asked.position).values;
  if (!stored.is_text()) keep_type(shown, asked.position, finder_, false);
  return extremes_aggregate(layout_, finder_.request(asked.position, column_form::number),
                            stored.stored == storage::floats ? stored.width : 0, asked.extremes,
                            are_largest);
}

any_aggregate group_query::bind_arithmetic(const asked_aggregate& asked, output_column& shown) {
  const bool is_computed = column_finder::is_added(asked.position);
  const expr::term computed = is_computed ? scope_.term_at(asked.position) : expr::term();
  const field described =
      is_computed ? field{"", expr::column_type_of(value_type::number, computed->facts, {})}
                  : finder_.field_at(asked.position);
  const column_type& type = described.values;
  const bool is_duration = type.means == meaning::duration;
  if (type.is_temporal() || (is_duration && asked.kind == aggregate_kind::variance))
    throw usage_error(fmt::format("{} needs numbers, but column {} holds {}", asked.name,
                                  quote_for_message(described.name),
                                  is_duration ? "durations" : "dates or times"),
                      is_duration ? "Ask for its stddev, or cast it to numbers."
                                  : "Ask for its min, max, first or last, or cast it to numbers.");
  const std::uint32_t column = is_computed ? request(computed, value_type::number)
                                           : finder_.request(asked.position, column_form::number);
  shown.source.values = type;
  shown.is_number = !is_duration;
  if (is_duration && asked.kind != aggregate_kind::sum) {
    shown.source.values = column_type("tDn");
    shown.unit_shift =
        static_cast<int>(count_digits(shown.source.values.units_per_day / type.units_per_day)) - 1;
  }
  switch (asked.kind) {
    case aggregate_kind::sum:
      if (asked.counts_numbers) return number_count_aggregate(layout_, column);
      return sum_aggregate(layout_, column);
    case aggregate_kind::mean: return mean_aggregate(layout_, column);
    case aggregate_kind::variance: return variance_aggregate(layout_, column, false);
    case aggregate_kind::standard_deviation: return variance_aggregate(layout_, column, true);
    default:
      return quantile_aggregate(layout_, column,
                                type.stored == storage::floats && !is_computed ? type.width : 0,
                                asked.fraction);
  }
}

any_aggregate group_query::bind_value(const asked_aggregate& asked, output_column& shown) {
  using enum column_content;
  const field& described = finder_.field_at(asked.position);
  const bool is_by_place = described.is_ordered && is_extreme(asked.kind) && !asked.declared;
  if (!types_.contains(asked.position) && asked.is_in_expression) guess_missing_types({asked});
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

  return pick_value(asked, column, holds, type.longest_cell);
}

any_aggregate group_query::bind_computed_value(const asked_aggregate& asked, output_column& shown) {
  constexpr std::size_t usual_ranked_text = 52;
  const expr::term computed = scope_.term_at(asked.position);
  const value_type type =
      asked.declared
          ? type_declared_as(*asked.declared)
          : computed.type_for(is_extreme(asked.kind) ? purpose::ordering : purpose::equality);
  set_computed_type(shown, type, computed->facts, zone_);
  return pick_value(asked, request(computed, {type, expr::missing_text::markers}),
                    type == value_type::text ? column_content::text : column_content::numbers,
                    asked.is_ranked ? usual_ranked_text : 0);
}

any_aggregate group_query::pick_value(const asked_aggregate& asked, std::uint32_t column,
                                      column_content holds, std::size_t longest) {
  using shown = pick_aggregate::shown;
  const pick_aggregate::ranking ranked = ranking_of(asked.kind, holds);
  if (holds != column_content::numbers)
    return layout_.place({column, ranked,
                          holds == column_content::text     ? shown::text
                          : holds == column_content::clocks ? shown::clock
                                                            : shown::date,
                          words_for_text(longest)});
  if (asked.kind == aggregate_kind::min) return min_aggregate(layout_, column);
  if (asked.kind == aggregate_kind::max) return max_aggregate(layout_, column);
  return layout_.place({column, ranked, shown::number});
}

std::optional<group_query::correction> group_query::check_guesses(
    const std::vector<content_sample>& samples) const {
  const auto type_in = [&](std::size_t sample) {
    return infer_type(samples[sample], rules_, whole_.table.symbol);
  };
  // Expressions come first, since they decide which rows the aggregates get.
  correction found{{{}, scope_.guesses()}, {}};
  for (std::size_t sample = first_sampled_unfiltered();
       const std::size_t position : scope_.checked()) {
    const inferred_type type = type_in(sample++);
    const inferred_type guess = found.types.for_expressions[position];
    const bool is_wrong = guess.holds == column_content::numbers
                              ? type.has_padded_numbers && !guess.has_padded_numbers
                              : type.holds != column_content::nothing &&
                                    type.holds != column_content::text && type.holds != guess.holds;
    if (!is_wrong) continue;
    found.types.for_expressions[position] = type;
    found.column = narrowed_.all_columns[position];
    found.is_for_expression = true;
  }
  if (found.is_for_expression) return found;

  found.types.for_aggregates = types_;
  for (std::size_t i = 0; i < sampled_aggregates_.size(); ++i) {
    const asked_aggregate& asked = sampled_aggregates_[i];
    const inferred_type type = type_in(i);
    if (type.holds == column_content::nothing) continue;
    if (content_for(asked.kind, type) != content_for(asked.kind, types_.at(asked.position)))
      found.column = asked.name;
    found.types.for_aggregates[asked.position] = type;
  }
  return found.column.empty() ? std::nullopt : std::optional(found);
}

}  // namespace twinfold::detail
