#include "formats/csv/delimiter_name.hpp"

#include <charconv>

namespace twinfold::detail {
namespace {

std::optional<char> character_named(std::string_view name) {
  if (name.size() == 1) return name[0];
  if (name == "tab" || name == R"(\t)") return '\t';
  if (!name.starts_with('\\')) return std::nullopt;
  const bool is_hexadecimal = name[1] == 'x' || name[1] == 'u';
  name.remove_prefix(is_hexadecimal ? 2 : 1);
  unsigned code = 0;
  const auto [end, failure] =
      std::from_chars(name.data(), name.data() + name.size(), code, is_hexadecimal ? 16 : 8);
  if (failure != std::errc{} || end != name.data() + name.size() || code >= 0x80)
    return std::nullopt;
  return static_cast<char>(code);
}

}  // namespace

bool set_delimiter(std::string_view name, table_options& options) {
  options.split_at_blanks = name == "space";
  options.delimiter = character_named(name);
  return options.split_at_blanks || options.delimiter;
}

}  // namespace twinfold::detail
