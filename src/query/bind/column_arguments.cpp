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

/// Like `5min` or `6h`.
std::optional<key_part> time_step(std::string_view text) {
  constexpr std::pair<std::string_view, std::uint32_t> units[] = {
      {"s sec second seconds", 1},
      {"min minute minutes", 60},
      {"h hour hours", 3600},
      {"d day days", seconds_per_day},
      {"w week weeks", 7 * seconds_per_day}};
  std::uint32_t count = text == "minute" || text == "second" ? 1 : 0;
  const char* const unit = std::from_chars(text.data(), text.data() + text.size(), count).ptr;
  for (const auto& [names, seconds] : units)
    if (std::ranges::count(split(names, ' '),
                           std::string_view(strip_spaces(text.substr(unit - text.data())))) != 0 &&
        count != 0 && !__builtin_mul_overflow(count, seconds, &count))
      return key_part{key_part::kind::step, 0, count};
  return std::nullopt;
}

/// The width after `bin=`.
std::optional<decimal> bin_width(std::string_view suffix) {
  if (!fold_case(suffix).starts_with("bin=")) return std::nullopt;
  const std::string_view width = suffix.substr(suffix.find('=') + 1);
  if (scan_number(width).status != number_status::valid || from_text(width) <= decimal())
    throw usage_error("a bin cannot be " + quote_for_message(width) + " wide",
                      "Give a number above 0, like price:bin=0.5.");
  return from_text(width);
}

key_part key_part_of(std::string_view suffix) {
  using enum key_part::kind;
  constexpr std::pair<const char*, key_part::kind> date_parts[] = {
      {"year", year}, {"quarter", quarter}, {"month", month},     {"week", week},
      {"day", day},   {"hour", hour},       {"weekday", weekday}, {"hour-of-day", hour_of_day}};
  for (const auto& [name, part] : date_parts)
    if (equal_but_for_case(suffix, name)) return {part};
  if (const auto range = character_range(suffix)) return *range;
  if (const auto length = time_step(fold_case(suffix))) return *length;
  if (bin_width(suffix)) return {};
  throw usage_error("a key has no part " + quote_for_message(suffix),
                    "After the colon, give year, quarter, month, week, day, hour, minute, weekday, "
                    "hour-of-day, a step like 5min or 6h, bin=0.5, or characters like 1-3.");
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
  if (equal_but_for_case(suffix, "time")) return column_content::clocks;
  throw usage_error("a column cannot be read as " + quote_for_message(suffix),
                    "After the colon, give number, date, time or text.");
}

std::uint32_t extreme_count_of(std::string_view suffix) {
  constexpr std::uint32_t most = 100'000;
  std::uint32_t count = 0;
  const char* const end = suffix.data() + suffix.size();
  if (std::from_chars(suffix.data(), end, count).ptr != end || count == 0 || count > most)
    throw usage_error("a group's extreme values cannot number " + quote_for_message(suffix),
                      "After the column and a colon, give a count from 1 to 100,000, like fare:3.");
  return count;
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
    case aggregate_kind::largest: return "largest";
    case aggregate_kind::smallest: return "smallest";
    case aggregate_kind::expression: return "agg";
  }
  throw usage_error("there is no such aggregate", "Use a named value of aggregate_kind.");
}

/// One column of an argument.
struct listed_column : named_column {
  std::string suffix = {};
  bool has_suffix = false;
  bool is_renamed = false;
  std::string canonical = {};
};

/// The place of the colon before a suffix. Two are a cast.
std::size_t find_suffix(std::string_view item) {
  const std::vector<std::string_view> parts = expr::split_outside(item, ':');
  if (parts.size() == 1 || parts.end()[-2].empty()) return std::string_view::npos;
  return item.size() - parts.back().size() - 1;
}

/// An argument is tried whole as a name, then as a list of names or numbers, each of which may have
/// a suffix, and only then as expressions.
class argument_reader {
 public:
  /// Throws where a suffix is wrong. Without one, none is looked for.
  using suffix_check = std::function<void(std::string_view)>;

  argument_reader(std::string flag, input_scope& scope, suffix_check check_suffix = {})
      : flag_(std::move(flag)),
        scope_(scope),
        columns_(scope.columns()),
        check_suffix_(std::move(check_suffix)) {}

  /// With `repeats_column`, a bare number after a suffix is another suffix: `fare:0.5,0.9`.
  std::vector<listed_column> read(std::string_view argument, bool repeats_column = false) const {
    if (const auto whole = read_name(argument); whole && !holds(whole->suffix, ','))
      return {checked(*whole)};
    std::vector<std::string_view> items = split(argument, ',');
    if (!std::ranges::all_of(items,
                             [&](std::string_view item) { return find_name(item).has_value(); }))
      items = expr::split_outside(argument, ',');
    std::vector<listed_column> found;
    for (const std::string_view item : items) {
      const bool is_suffix =
          repeats_column && !found.empty() && !found.back().suffix.empty() &&
          scan_number(item).status == number_status::valid &&
          (holds(item, '.') || !holds(argument.substr(item.data() - argument.data()), ':'));
      found.push_back(is_suffix ? found.back() : read_item(item));
      if (is_suffix) found.back().suffix = strip_spaces(item);
      checked(found.back());
    }
    return found;
  }

 private:
  listed_column checked(listed_column column) const {
    if (column.has_suffix) check_suffix_(column.suffix);
    return column;
  }

  /// The item without its suffix, where that is a column's name or number.
  std::optional<std::string_view> find_name(std::string_view item) const {
    if (columns_.has(item)) return item;
    const std::size_t colon = check_suffix_ ? item.rfind(':') : std::string_view::npos;
    return colon != std::string_view::npos && columns_.has(item.substr(0, colon))
               ? std::optional(item.substr(0, colon))
               : std::nullopt;
  }

  listed_column with_suffix(named_column column, std::string_view item, std::size_t colon) const {
    return {std::move(column),
            std::string(strip_spaces(item.substr(std::min(colon, item.size() - 1) + 1))),
            colon < item.size()};
  }

  std::optional<listed_column> read_name(std::string_view item) const {
    const std::optional<std::string_view> name = find_name(item);
    return name ? std::optional(with_suffix(columns_.find_one(*name), item, name->size()))
                : std::nullopt;
  }

  listed_column read_item(std::string_view item) const {
    if (const auto plain = read_name(item)) return *plain;
    const auto [new_name, rest] = expr::split_name(item);
    std::optional<listed_column> found = read_name(rest);
    if (!found || (new_name && is_digit(rest[0]) && !columns_.has_name(rest)))
      found = read_expression(rest, new_name.has_value());
    if (new_name) found->name = *new_name;
    found->is_renamed = new_name.has_value();
    return *found;
  }

  listed_column read_expression(std::string_view item, bool is_named) const {
    const std::size_t colon = check_suffix_ && !(holds(item, '(') && expr::try_parse(flag_, item))
                                  ? find_suffix(item)
                                  : std::string_view::npos;
    const std::string_view text = strip_spaces(item.substr(0, colon));
    const std::optional<expr::syntax> parsed = expr::try_parse(flag_, text);
    const std::vector<std::string> names = parsed ? parsed->names() : std::vector<std::string>();
    const auto is_column = [&](const std::string& name) { return columns_.has_name(name); };
    const bool is_about_columns = columns_.has_unlisted()
                                      ? !names.empty() && std::ranges::all_of(names, is_column)
                                      : std::ranges::any_of(names, is_column);
    if (looks_like_field(text) && !is_about_columns &&
        !(is_named && (names.empty() || names[0] != text)))
      return with_suffix(columns_.find_one(text), item, colon);

    const expr::syntax written = parsed ? *parsed : expr::parse(flag_, text);
    const bool is_name = written.is == expr::syntax::kind::name;
    listed_column found = with_suffix(
        {scope_.position_of(written), is_name ? written.text : std::string(text)}, item, colon);
    if (!found.has_suffix) found.canonical = written.canonical();
    return found;
  }

  std::string flag_;
  input_scope& scope_;
  column_finder& columns_;
  suffix_check check_suffix_;
};

/// A column with no suffix takes the next one's, as in `fare,tip:0.9`.
std::vector<listed_column> read_with_suffixes(aggregate_kind kind, std::string_view argument,
                                              input_scope& scope) {
  const bool is_quantile = kind == aggregate_kind::quantile;
  const std::string flag = fmt::format("--{}", name_of(kind));
  const auto check = is_quantile ? argument_reader::suffix_check(fraction_of) : extreme_count_of;
  const auto refuse = [&] {
    throw usage_error(fmt::format("{} needs a {} after {}", flag,
                                  is_quantile ? "fraction" : "count", quote_for_message(argument)),
                      is_quantile ? "Give one from 0 to 1 after a colon, like fare:0.9."
                                  : "Give one after a colon, like fare:3.");
  };
  if (!holds(argument, ':')) refuse();
  std::vector<listed_column> found =
      argument_reader(flag, scope, check).read(argument, is_quantile);
  if (found.back().suffix.empty()) refuse();
  for (std::size_t i = found.size() - 1; i-- > 0;)
    if (found[i].suffix.empty()) found[i].suffix = found[i + 1].suffix;
  return found;
}

void add_quantiles(std::string_view argument, input_scope& scope,
                   std::vector<asked_aggregate>& asked) {
  const std::vector<listed_column> found =
      read_with_suffixes(aggregate_kind::quantile, argument, scope);
  for (const listed_column& column : found) {
    const bool keeps_name =
        column.is_renamed && std::ranges::count(found, column.name, &listed_column::name) == 1;
    asked.push_back({aggregate_kind::quantile, column.position,
                     keeps_name
                         ? column.name
                         : fmt::format("p{}_{}", fraction_of(column.suffix).times(100).to_string(),
                                       column.name),
                     quantile_at(column.suffix)});
  }
}

/// A column that is an expression is known by the first name in it, or else by all its text.
void add_hints(std::string_view argument, asked_column::content needs, table_hints& hints) {
  table_hints as_names;
  as_names.add_list(argument, needs);
  const std::vector<std::string_view> items = expr::split_outside(argument, ',');
  for (std::size_t i = 0; i < items.size(); ++i) {
    const std::string_view rest = expr::split_name(items[i]).rest;
    const auto parsed = expr::try_parse("", rest.substr(0, find_suffix(rest)));
    const std::vector<std::string> names = parsed ? parsed->names() : std::vector<std::string>();
    asked_column column = (*as_names.columns)[items.size() == as_names.columns->size() ? i : 0];
    const bool is_constant =
        parsed && names.empty() && (rest != items[i] || !looks_like_field(rest));
    const bool is_fraction =
        i != 0 && holds(items[i - 1], ':') && scan_number(rest).status == number_status::valid;
    if (is_constant || (is_fraction && needs == asked_column::content::numbers)) continue;
    if (!names.empty() && names[0] != column.spellings[0]) {
      column.spellings.push_back(names[0]);
      column.needs = {};
    }
    hints.add(std::move(column));
  }
}

}  // namespace

quantile quantile_at(std::string_view written) {
  const decimal fraction = fraction_of(written);
  quantile exact{0, static_cast<unsigned>(-fraction.exponent())};
  for (const char digit : fraction.digits())
    exact.numerator = 10 * exact.numerator + static_cast<word>(digit - '0');
  return exact;
}

void add_used_columns(const group_options& options, table_hints& hints) {
  using enum asked_column::content;
  std::vector<std::string> all_keys = options.by;
  if (!options.pivot.empty()) all_keys.push_back(options.pivot);
  for (const std::string& keys : all_keys) {
    const std::string_view suffix =
        strip_spaces(std::string_view(keys).substr(keys.rfind(':') + 1));
    const bool is_one_date =
        holds(keys, ':') && !holds(keys, ',') && !character_range(suffix) && !holds(suffix, '=');
    add_hints(keys, is_one_date ? dates : anything, hints);
  }
  for (const std::string& column : options.let) add_hints(column, anything, hints);
  for (const auto& [kind, names] : options.aggregates) {
    if (kind == aggregate_kind::expression) {
      // Outside an aggregate, a name may be an output column's.
      const auto parsed = expr::try_parse("", expr::split_name(names).rest);
      const expr::syntax* inner = parsed ? &*parsed : nullptr;
      while (inner != nullptr && !(inner->is == expr::syntax::kind::call &&
                                   expr::is_aggregate(inner->text) && inner->text != "total"))
        inner = inner->arguments.empty() ? nullptr : inner->arguments.data();
      if (inner != nullptr && !inner->names().empty()) hints.add({{inner->names()[0]}});
    } else if (kind != aggregate_kind::count) {
      const bool takes_any = takes_any_content(kind) || kind == aggregate_kind::count_distinct ||
                             kind >= aggregate_kind::largest;
      add_hints(names, takes_any ? anything : numbers, hints);
    }
  }
}

std::vector<asked_key> read_keys(const char* flag, const std::vector<std::string>& arguments,
                                 input_scope& scope) {
  std::vector<asked_key> keys;
  for (const std::string& argument : arguments) {
    for (const listed_column& column : argument_reader(flag, scope, key_part_of).read(argument)) {
      asked_key& key =
          keys.emplace_back(asked_key{column.position, column.name, {}, column.canonical});
      if (column.suffix.empty()) continue;
      if (!column.is_renamed) (key.name += ':') += column.suffix;
      key.part = key_part_of(column.suffix);
      if (const std::optional<decimal> width = bin_width(column.suffix)) {
        const expr::term_builder& build = scope.build();
        const expr::node_id edge =
            build.multiple_below(scope.term_at(key.position).as(expr::value_type::number),
                                 build.steps().constant(*width));
        key.position = scope.position_of(
            build.typed(edge, expr::value_type::number, {std::max(0, -width->exponent())}));
      }
    }
  }
  return keys;
}

std::vector<asked_aggregate> read_aggregates(const std::vector<aggregate>& arguments,
                                             input_scope& scope) {
  std::vector<asked_aggregate> asked;
  for (const auto& [kind, names] : arguments.empty() ? std::vector<aggregate>(1) : arguments) {
    if (kind == aggregate_kind::count) {
      if (!names.empty())
        throw usage_error("count takes no column", "Leave `columns` empty: it counts rows.");
      asked.push_back({kind, 0, name_of(kind)});
    } else if (kind == aggregate_kind::expression) {
      const auto [name, rest] = expr::split_name(names);
      asked.push_back({.kind = kind,
                       .name = name.value_or(std::string(strip_spaces(rest))),
                       .expression = expr::parse("--agg", rest)});
    } else if (kind == aggregate_kind::quantile) {
      add_quantiles(names, scope, asked);
    } else {
      const bool is_list = kind == aggregate_kind::largest || kind == aggregate_kind::smallest;
      const argument_reader reader(
          fmt::format("--{}", name_of(kind)), scope,
          takes_any_content(kind) ? content_of : argument_reader::suffix_check());
      for (const listed_column& column :
           is_list ? read_with_suffixes(kind, names, scope) : reader.read(names)) {
        asked.push_back(
            {kind, column.position,
             column.is_renamed ? column.name : fmt::format("{}_{}", name_of(kind), column.name)});
        if (is_list)
          asked.back().extremes = extreme_count_of(column.suffix);
        else if (!column.suffix.empty())
          asked.back().declared = content_of(column.suffix);
      }
    }
  }
  return asked;
}

}  // namespace twinfold::detail
