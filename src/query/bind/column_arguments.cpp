#include "query/bind/column_arguments.hpp"

#include <fmt/format.h>

#include <charconv>
#include <limits>
#include <utility>

#include "columns/number_forms.hpp"
#include "core/text.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

/// `1-3`, `2` or `4-`.
std::optional<key_part> character_range(std::string_view text) {
  const char* end = text.data() + text.size();
  std::uint32_t first = 0;
  const char* next = std::from_chars(text.data(), end, first).ptr;
  std::uint32_t last = first;
  if (next != end && *next == '-') {
    last = ++next == end ? std::numeric_limits<std::uint32_t>::max() : 0;
    next = std::from_chars(next, end, last).ptr;
  }
  if (next != end || first == 0 || last < first) return std::nullopt;
  return key_part{key_part::kind::characters, first - 1, last - first + 1};
}

key_part key_part_of(std::string_view suffix) {
  using enum key_part::kind;
  constexpr std::pair<const char*, key_part::kind> date_parts[] = {
      {"year", year}, {"month", month},     {"day", day},
      {"hour", hour}, {"weekday", weekday}, {"hour-of-day", hour_of_day}};
  for (const auto& [name, part] : date_parts)
    if (equal_but_for_case(suffix, name)) return {part};
  if (const auto range = character_range(suffix)) return *range;
  throw usage_error("a key has no part " + quote_for_message(suffix),
                    "After the colon, give year, month, day, hour, weekday, hour-of-day, or "
                    "characters like 1-3.");
}

decimal fraction_of(std::string_view suffix) {
  const bool is_number = scan_number(suffix).status == number_status::valid;
  decimal fraction = is_number ? from_text(suffix) : decimal();
  if (!is_number || fraction.is_negative() || fraction > decimal(false, "1", 0) ||
      -fraction.exponent() > int{quantile::most_places})
    throw usage_error(
        "a quantile cannot be " + quote_for_message(suffix),
        fmt::format("Give a fraction from 0 to 1 with up to {} places, like fare:0.9.",
                    quantile::most_places));
  return fraction;
}

column_content content_of(std::string_view suffix) {
  if (equal_but_for_case(suffix, "text")) return column_content::text;
  if (equal_but_for_case(suffix, "date")) return column_content::dates;
  if (equal_but_for_case(suffix, "number")) return column_content::numbers;
  throw usage_error("a column cannot be read as " + quote_for_message(suffix),
                    "After the colon, give number, date or text.");
}

const char* name_of(aggregate_kind kind) {
  switch (kind) {
    case aggregate_kind::count: return "count";
    case aggregate_kind::sum: return "sum";
    case aggregate_kind::mean: return "mean";
    case aggregate_kind::min: return "min";
    case aggregate_kind::max: return "max";
    case aggregate_kind::median: return "median";
    case aggregate_kind::quantile: return "quantile";
    case aggregate_kind::count_distinct: return "count_distinct";
    case aggregate_kind::variance: return "var";
    case aggregate_kind::standard_deviation: return "stddev";
    case aggregate_kind::first: return "first";
    case aggregate_kind::last: return "last";
  }
  throw usage_error("there is no such aggregate", "Use a named value of aggregate_kind.");
}

/// A column with no fraction takes the next one's, as in `fare,tip:0.9`.
void add_quantiles(std::string_view argument, column_finder& columns,
                   std::vector<asked_aggregate>& asked) {
  if (const std::size_t colon = argument.rfind(':'); colon == std::string_view::npos)
    throw usage_error("--quantile needs a fraction after " + quote_for_message(argument),
                      "Give one from 0 to 1 after a colon, like fare:0.9.");
  else
    fraction_of(strip_spaces(argument.substr(colon + 1)));

  const std::vector<suffixed_column> found = columns.find(argument, fraction_of);
  for (auto column = found.begin(); column != found.end(); ++column) {
    const auto given = std::find_if(column, found.end() - 1,
                                    [](const auto& each) { return !each.suffix.empty(); });
    const decimal fraction = fraction_of(given->suffix);
    quantile exact{0, static_cast<unsigned>(-fraction.exponent())};
    for (const char digit : fraction.digits())
      exact.numerator = 10 * exact.numerator + static_cast<word>(digit - '0');
    asked.push_back({aggregate_kind::quantile, column->position,
                     fmt::format("p{}_{}", fraction.times(100).to_string(), column->name), exact});
  }
}

}  // namespace

void add_used_columns(const group_options& options, table_hints& hints) {
  using enum asked_column::content;
  for (const std::string& keys : options.by) {
    const std::string_view suffix = std::string_view(keys).substr(keys.rfind(':') + 1);
    const bool is_one_date =
        suffix.size() < keys.size() && !holds(keys, ',') && !character_range(strip_spaces(suffix));
    hints.add_list(keys, is_one_date ? dates : anything);
  }
  for (const auto& [kind, names] : options.aggregates)
    if (kind != aggregate_kind::count)
      hints.add_list(names, takes_any_content(kind) || kind == aggregate_kind::count_distinct
                                ? anything
                                : numbers);
}

std::vector<asked_key> read_keys(const std::vector<std::string>& arguments,
                                 column_finder& columns) {
  std::vector<asked_key> keys;
  for (const std::string& argument : arguments) {
    for (const suffixed_column& column : columns.find(argument, key_part_of)) {
      asked_key& key = keys.emplace_back(asked_key{column.position, column.name});
      if (column.suffix.empty()) continue;
      (key.name += ':') += column.suffix;
      key.part = key_part_of(column.suffix);
    }
  }
  return keys;
}

std::vector<asked_aggregate> read_aggregates(const std::vector<aggregate>& arguments,
                                             column_finder& columns) {
  std::vector<asked_aggregate> asked;
  for (const auto& [kind, names] : arguments.empty() ? std::vector<aggregate>(1) : arguments) {
    if (kind == aggregate_kind::count) {
      if (!names.empty())
        throw usage_error("count takes no column", "Leave `columns` empty: it counts rows.");
      asked.push_back({kind, 0, name_of(kind)});
    } else if (kind == aggregate_kind::quantile) {
      add_quantiles(names, columns, asked);
    } else {
      for (const suffixed_column& column : columns.find(
               names, takes_any_content(kind) ? content_of : column_finder::suffix_check())) {
        asked.push_back({kind, column.position, fmt::format("{}_{}", name_of(kind), column.name)});
        if (!column.suffix.empty()) asked.back().declared = content_of(column.suffix);
      }
    }
  }
  return asked;
}

}  // namespace twinfold::detail
