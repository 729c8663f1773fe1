// Shows users' bytes, which may be anything, to people.
#pragma once
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace twinfold::detail {

inline constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";

struct character {
  std::int32_t code_point;  ///< Negative for a byte that is not UTF-8.
  std::size_t size;
};

/// The first character of `text`, which must not be empty.
character first_character(std::string_view text);

bool is_utf8(std::string_view text);

/// `text` in a form that is equal for all its letter cases and Unicode spellings.
std::string fold_case(std::string_view text);

/// `text` with control characters and bytes that are not UTF-8 written as escapes.
std::string printable(std::string_view text);

/// `text` made printable, in quotes, and cut short when long.
std::string quote_for_message(std::string_view text);

/// The terminal cells that printable text takes.
std::size_t display_width(std::string_view text);

/// The parts of `text` between separators: one more than there are separators.
std::vector<std::string_view> split(std::string_view text, char separator);

/// "1 row", "2 rows".
std::string counted(std::uint64_t count, std::string_view noun);

/// What an `errno` value means.
std::string system_message(int code);

}  // namespace twinfold::detail
