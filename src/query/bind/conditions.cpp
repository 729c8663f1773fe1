#include "query/bind/conditions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "columns/normalised_key.hpp"
#include "columns/number_forms.hpp"
#include "columns/printing.hpp"
#include "core/text.hpp"
#include "formats/csv/opening/number_styles.hpp"
#include "query/bind/date_formats.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

using test = condition::test;

enum class operand { none, value, text, list };

struct comparison {
  std::string_view sign;
  operand takes;
  std::uint8_t accepted;

  bool is_word() const { return sign[0] >= 'a'; }
};

// Each comes before any that it starts with.
constexpr comparison comparisons[] = {
    {"<=", operand::value, condition::less | condition::equal},
    {">=", operand::value, condition::greater | condition::equal},
    {"!=", operand::value, condition::less | condition::greater},
    {"<>", operand::value, condition::less | condition::greater},
    {"==", operand::value, condition::equal},
    {"=", operand::value, condition::equal},
    {"<", operand::value, condition::less},
    {">", operand::value, condition::greater},
    {"contains", operand::text, condition::equal},
    {"in", operand::list, condition::equal},
    {"is missing", operand::none, condition::equal},
    {"is not missing", operand::none, condition::less},
};

bool is_quote(char byte) { return byte == '"' || byte == '\''; }

struct value_text {
  std::string text;
  bool is_quoted = false;
};

/// A literal, with the bytes that it is to point at.
struct read_value {
  test kind = test::text;
  std::string text = {};
  literal numbers = {};
  bool has_offset = false;  ///< Of a time.
};

/// `number` was read from `text`.
read_value number_value(const fixed_point& number, std::string_view text) {
  const sortable_number sortable(number, text);
  std::string written(sortable.size(), '\0');
  byte_writer write{written.data()};
  sortable(write);
  const fixed_point units = at_home_if_possible(number);
  return {test::number,
          written,
          {.high = units.high, .low = units.low, .is_at_home = units.scale == home_scale}};
}

class condition_parser {
 public:
  explicit condition_parser(std::string_view text) : text_(strip_spaces(text)) {}

  struct parts {
    std::string name;
    const comparison* how;
    std::string_view right;
  };

  /// A name may hold a sign or a word like `in`, so there may be several ways to split the text.
  std::vector<parts> splits() const {
    std::vector<parts> found;
    for (std::size_t at = 1; at < text_.size(); ++at) {
      const comparison* how = comparison_at(at);
      if (how == nullptr) continue;
      std::string_view name = strip_spaces(text_.substr(0, at));
      if (name.size() >= 2 && is_quote(name[0]) && name.back() == name[0])
        name = name.substr(1, name.size() - 2);
      found.push_back({std::string(name), how, strip_spaces(text_.substr(at + how->sign.size()))});
    }
    return found;
  }

  /// The first that starts with a column's name.
  parts split(const column_finder& columns) const {
    const std::vector<parts> all = splits();
    if (all.empty())
      refuse("it compares nothing",
             "Give a column, then one of = != < <= > >= contains in, and a value, like 'fare >= "
             "10'; or 'fare is missing'. Put it all in quotes for the shell.");
    const auto named =
        std::ranges::find_if(all, [&](const parts& each) { return columns.has(each.name); });
    return named != all.end() ? *named : all[0];
  }

  std::vector<value_text> values(std::string_view right, bool is_list) const {
    if (is_list && right.starts_with('(') && right.ends_with(')'))
      right = right.substr(1, right.size() - 2);
    std::vector<value_text> found;
    do {
      right = strip_spaces(right.substr(found.empty() ? 0 : 1));
      found.push_back(!right.empty() && is_quote(right[0]) ? take_quoted(right)
                                                           : take_bare(right, is_list));
    } while (is_list && right.starts_with(','));
    if (!right.empty())
      refuse("there is more after the quotes",
             "Give each condition a --where of its own, and write a quote inside quotes twice.");
    return found;
  }

  read_value read(const value_text& value, std::string_view date_format,
                  bool may_be_infinite) const {
    const std::string& text = value.text;
    const std::size_t start = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
    const bool is_padded =
        text.size() > start + 1 && text[start] == '0' && is_digit(text[start + 1]);
    if (value.is_quoted) return {test::text, text};

    const number_text number = scan_number(text);
    if (number.status == number_status::out_of_range)
      refuse("that number is out of range", "To compare it as text, put it in quotes.");
    if (number.status == number_status::valid)
      return is_padded ? read_value{test::text, text}
                       : number_value(to_fixed_point(text, number), text);
    if (const int sign = sign_of_infinity(text); sign != 0 && may_be_infinite)
      return number_value(infinity(sign < 0), text);
    if (date_time date; read_date(text, date_format, date))
      return {date.has_time ? test::instant : test::day,
              {},
              {.high = date.seconds(), .low = static_cast<word>(date.nanosecond)},
              date.has_offset};

    const std::string shown = quote_for_message(text);
    if (is_other_date(text) || starts_like_iso(text))
      refuse(shown + " is not an ISO date, like 2026-01-31",
             date_remedy(text, date_format) + " To compare it as text, put it in quotes.");
    if (!is_padded && could_be_number(text))
      refuse(shown + " is not a plain number",
             "Write it like 1234.5. To compare it as text, put it in quotes.");
    return {test::text, text};
  }

  [[noreturn]] void refuse(const std::string& why, const std::string& remedy) const {
    throw usage_error(fmt::format("--where cannot be {}: {}", quote_for_message(text_), why),
                      remedy);
  }

 private:
  const comparison* comparison_at(std::size_t at) const {
    for (const comparison& each : comparisons) {
      if (!equal_but_for_case(text_.substr(at, each.sign.size()), each.sign)) continue;
      const std::string_view rest = text_.substr(at + each.sign.size());
      const bool stands_alone =
          text_[at - 1] == ' ' &&
          (rest.empty() || (each.takes != operand::none && holds(" (\"'", rest[0])));
      if (!each.is_word() || stands_alone) return &each;
    }
    return nullptr;
  }

  value_text take_quoted(std::string_view& rest) const {
    value_text found{{}, true};
    for (std::size_t at = 1; at < rest.size(); ++at) {
      if (rest[at] == rest[0] && !rest.substr(++at).starts_with(rest[0])) {
        rest = strip_spaces(rest.substr(at));
        return found;
      }
      found.text += rest[at];
    }
    refuse("a quote is never closed", "Close it, or put the value in the other kind of quotes.");
  }

  value_text take_bare(std::string_view& rest, bool is_list) const {
    const std::size_t size = is_list ? std::min(rest.find(','), rest.size()) : rest.size();
    const std::string_view text = strip_spaces(rest.substr(0, size));
    rest.remove_prefix(size);
    if (text.empty())
      refuse("a value is missing", R"(Give one. For an empty cell, say = "" or `is missing`.)");
    if (holds("=<>", text[0]))
      refuse("that is no comparison", "Use one of = != < <= > >=, or put the value in quotes.");
    const std::string folded = fold_case(text);
    for (const std::string_view joint : {" and ", " or ", "&&", "||"})
      if (folded.find_first_of("=<>", folded.find(joint)) != std::string::npos)
        refuse("it holds two conditions",
               "Give each a --where of its own, and all must hold. For either of two values, use "
               "`in`.");
    return {std::string(text)};
  }

  static bool starts_like_iso(std::string_view text) {
    constexpr std::string_view shape = "0000-00-00";
    const auto matches = [](char byte, char wanted) {
      return wanted == '0' ? is_digit(byte) : byte == wanted;
    };
    return std::ranges::equal(text.substr(0, shape.size()), shape, matches) &&
           (text.size() == shape.size() || holds("T ", text[shape.size()]));
  }

  std::string_view text_;
};

/// A list compares numbers or dates where all its values are such, and otherwise text.
test kind_of_all(const std::vector<read_value>& values) {
  const auto is_date = [](test kind) { return kind == test::day || kind == test::instant; };
  test kind = values[0].kind;
  for (const read_value& value : values)
    if (value.kind != kind)
      kind = is_date(kind) && is_date(value.kind) ? test::instant : test::text;
  return kind;
}

/// An ordered category compares by its place among the others.
read_value place_of(const std::string& text, std::size_t position, const column_finder& columns,
                    const condition_parser& parser) {
  const auto known = columns.categories_of(position);
  const value_printer printer(columns.field_at(position).values, columns.zones());
  byte_buffer name;
  for (std::size_t place = 0; place < known->size(); ++place, name.clear())
    if (printer.append(known->values(), place, name); name.view() == text)
      return number_value(fixed_point_at(place, 0), {});
  parser.refuse(quote_for_message(text) + " is none of the column's ordered categories",
                "Give one of those, or cast the column to text.");
}

/// A time with no offset is one that the clocks of its column's zone show.
void move_to_zone(read_value& value, const zone_offsets& zone) {
  if (value.has_offset) return;
  const word start = date_time{.year = 1970}.seconds();
  value.numbers.high =
      start + static_cast<word>(zone.to_utc(static_cast<std::int64_t>(value.numbers.high - start)));
}

column_input input_for(test kind, std::size_t position, column_finder& columns) {
  switch (kind) {
    case test::number: return {columns.request(position, column_form::number)};
    case test::day: return columns.request_dates(position, column_form::local_time);
    case test::instant: return columns.request_dates(position, column_form::stored);
    case test::missing: return {columns.request(position, column_form::stored)};
    default: return {columns.request(position, column_form::text)};
  }
}

}  // namespace

void add_tested_column(std::string_view condition, table_hints& hints) {
  asked_column tested;
  for (const auto& each : condition_parser(condition).splits()) {
    if (tested.spellings.empty() && scan_number(each.right).status == number_status::valid)
      tested.needs = asked_column::content::numbers;
    tested.spellings.push_back(each.name);
  }
  if (!tested.spellings.empty()) hints.add(std::move(tested));
}

std::optional<std::size_t> column_tested_by(std::string_view condition, const column_index& names) {
  for (const auto& each : condition_parser(condition).splits())
    if (const auto found = names.find(each.name)) return found;
  return std::nullopt;
}

void filter_plan::add(std::string_view text, column_finder& columns, const cell_rules& rules) {
  const condition_parser parser(text);
  const auto [name, how, right] = parser.split(columns);
  const std::size_t position = columns.find_one(name).position;
  const field& described = columns.field_at(position);
  condition added{{}, how->takes == operand::none ? test::missing : test::contains, how->accepted};
  added.first_literal = static_cast<std::uint32_t>(literals_.size());
  const bool asks_order =
      ((how->accepted & condition::less) != 0) != ((how->accepted & condition::greater) != 0);
  const bool is_by_place = how->takes == operand::value && asks_order && described.is_ordered;

  std::vector<value_text> written;
  if (how->takes != operand::none) written = parser.values(right, how->takes == operand::list);
  std::vector<read_value> values(written.size());
  if (how->takes == operand::value || how->takes == operand::list) {
    const bool may_hold_numbers =
        !columns.is_typed() || described.values.is_number() || described.holds_numbers;
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = is_by_place ? place_of(written[i].text, position, columns, parser)
                              : parser.read(written[i], rules.format(),
                                            may_hold_numbers && !rules.is_marker(written[i].text));
    added.kind = kind_of_all(values);
    // `unit = inf` may well be about a column of text.
    added.takes_text = !asks_order && std::ranges::all_of(written, [](const value_text& each) {
      return sign_of_infinity(each.text) != 0;
    });
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    const bool is_flag = described.values.means == meaning::flag && added.kind == test::text;
    if (added.kind == test::contains || added.kind == test::text)
      values[i] = {test::text, is_flag ? fold_case(written[i].text) : written[i].text};
    if (added.kind == test::day)
      values[i].numbers = {.low = values[i].numbers.high / seconds_per_day};
  }
  if (added.kind == test::instant && !described.values.zone.empty()) {
    const auto zone = std::make_unique<zone_offsets>(described.values.zone, columns.zones());
    for (read_value& value : values) move_to_zone(value, *zone);
  }
  std::ranges::sort(values, {}, [](const read_value& value) {
    return std::tie(value.text, value.numbers.high, value.numbers.low);
  });

  static_cast<column_input&>(added) =
      is_by_place ? column_input{columns.request(position, column_form::place)}
                  : input_for(added.kind, position, columns);
  added.literal_count = static_cast<std::uint32_t>(values.size());
  conditions_.push_back(added);
  for (const read_value& value : values) {
    literal& placed = literals_.emplace_back(value.numbers);
    placed.begin = static_cast<std::uint32_t>(texts_.size());
    placed.size = static_cast<std::uint32_t>(value.text.size());
    texts_ += value.text;
  }
}

void filter_plan::drop_missing(std::uint32_t column) {
  conditions_.push_back({{column}, test::missing, condition::less});
}

}  // namespace twinfold::detail
