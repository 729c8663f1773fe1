#include "query/bind/syntax.hpp"

#include <fmt/format.h>

#include "core/text.hpp"
#include "query/bind/tokens.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::expr {

std::string argument_text::point_at(std::size_t place) const {
  constexpr std::size_t context = 50;
  const auto start_of_character = [&](std::size_t at) {
    while (at < text.size() && (text[at] & 0xC0) == 0x80) ++at;
    return std::min(at, text.size());
  };
  const std::size_t begin = std::min(place, start_of_character(place - std::min(place, context)));
  const std::size_t end = start_of_character(place + context);
  const std::string before =
      (begin != 0 ? "..." : "") + printable(text.substr(begin, place - begin));
  return fmt::format("{}{}{}\n  {:{}}^\n  ", before, printable(text.substr(place, end - place)),
                     end != text.size() ? "..." : "", "", display_width(before));
}

void argument_text::refuse(std::size_t place, const refusal& why) const {
  throw usage_error(fmt::format("{}: {}", flag, why.cause), point_at(place) + why.remedy);
}

std::string syntax::canonical() const {
  std::string made = fmt::format("{}{}{}{}(", static_cast<int>(is), is_distinct, has_filter,
                                 in_quotes(is == kind::name ? fold_case(text) : text, '"'));
  for (const syntax& each : arguments) made += each.canonical();
  return made + ')';
}

std::vector<std::string> syntax::names() const {
  if (is == kind::name || is == kind::column_number) return {text};
  std::vector<std::string> all;
  for (const syntax& each : arguments)
    for (std::string& name : each.names()) all.push_back(std::move(name));
  return all;
}

std::vector<const syntax*> syntax::conjuncts() const {
  if (!calls("and")) return {this};
  std::vector<const syntax*> all;
  for (const syntax& each : arguments)
    for (const syntax* part : each.conjuncts()) all.push_back(part);
  return all;
}

std::optional<syntax> try_parse(const std::string& flag, std::string_view text) {
  try {
    return parse(flag, text);
  } catch (const usage_error&) {
    return std::nullopt;
  }
}

named_text split_name(std::string_view text) {
  const std::vector<std::string_view> parts = split_outside(text, '=');
  if (parts.size() < 2 || parts[1].empty()) return {std::nullopt, text};
  try {
    const std::vector<token> tokens = read_tokens({"", std::string(parts[0])});
    if (tokens.size() == 2 &&
        (tokens[0].is == token::kind::word || tokens[0].is == token::kind::quoted_name))
      return {tokens[0].text, strip_spaces(text.substr(parts[0].size() + 1))};
  } catch (const usage_error&) {  // NOLINT(bugprone-empty-catch): it is no name.
  }
  return {std::nullopt, text};
}

std::vector<std::string_view> split_outside(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  int brackets = 0;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if (quote != 0 || byte == '"' || byte == '\'') {
      quote = quote == 0 ? byte : quote == byte ? '\0' : quote;
    } else if (byte == separator && brackets == 0) {
      parts.push_back(text.substr(start, at - start));
      start = at + 1;
    } else {
      brackets += byte == '(' ? 1 : byte == ')' ? -1 : 0;
    }
  }
  parts.push_back(text.substr(start));
  return parts;
}

std::string in_quotes(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char byte : text) quoted.append(byte == quote ? 2 : 1, byte);
  return quoted + quote;
}

}  // namespace twinfold::expr
