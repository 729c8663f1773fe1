// The plain form of `--where`: a column, a comparison, and a value that needs no quotes.
#pragma once
#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "columns/normalised_key.hpp"
#include "core/text.hpp"
#include "formats/csv/opening/number_styles.hpp"
#include "query/bind/date_formats.hpp"
#include "query/bind/quoted_text.hpp"
#include "query/expr/row_filter.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {

enum class operand { none, value, text, list };

struct comparison {
  std::string_view sign;
  operand takes;
  std::uint8_t accepted;

  bool asks_order() const {
    return takes == operand::value &&
           ((accepted & condition::less) != 0) != ((accepted & condition::greater) != 0);
  }
  bool is_word() const { return sign[0] >= 'a'; }
};

// Each comes before any that it starts with.
inline constexpr comparison comparisons[] = {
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

inline bool is_quote(char byte) { return byte == '"' || byte == '\''; }

struct value_text {
  std::string text;
  bool is_quoted = false;
};

/// A literal, with the bytes that it is to point at.
struct read_value {
  condition::test kind = condition::test::text;
  std::string text = {};
  literal numbers = {};
  date_time date = {};  ///< In place of those, for a day or an instant.
  bool is_clock = false;
};

/// `number` was read from `text`.
inline read_value number_value(const fixed_point& number, std::string_view text) {
  const sortable_number sortable(number, text);
  std::string written(sortable.size(), '\0');
  byte_writer write{written.data()};
  sortable(write);
  const fixed_point units = at_home_if_possible(number);
  return {condition::test::number,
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
    if (value.is_quoted) return {condition::test::text, text};

    const number_text number = scan_number(text);
    if (number.status == number_status::out_of_range)
      refuse("that number is out of range", "To compare it as text, put it in quotes.");
    if (number.status == number_status::valid)
      return is_padded ? read_value{condition::test::text, text}
                       : number_value(to_fixed_point(text, number), text);
    if (const int sign = sign_of_infinity(text); sign != 0 && may_be_infinite)
      return number_value(infinity(sign < 0), text);
    if (date_time date; read_date(text, date_format, date))
      return {date.has_time ? condition::test::instant : condition::test::day, {}, {}, date};

    const std::string shown = quote_for_message(text);
    if (is_other_date(text) || starts_like_iso(text))
      refuse(shown + " is not an ISO date, like 2026-01-31",
             date_remedy(text, date_format) + " To compare it as text, put it in quotes.");
    if (!is_padded && could_be_number(text))
      refuse(shown + " is not a plain number",
             "Write it like 1234.5. To compare it as text, put it in quotes.");
    return {condition::test::text, text};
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
    std::optional<std::string> inside = take_quoted_text(rest);
    if (!inside)
      refuse("a quote is never closed", "Close it, or put the value in the other kind of quotes.");
    rest = strip_spaces(rest);
    return {std::move(*inside), true};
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

}  // namespace twinfold::detail
