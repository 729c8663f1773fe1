// Shows users' bytes, which may be anything, to people.
#pragma once
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace twinfold::detail {

inline constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";

/// Files that are joined with cat keep their byte order marks, at the start of a line.
inline std::string_view without_mark(std::string_view text) {
  return text.substr(text.starts_with(utf8_mark) ? utf8_mark.size() : 0);
}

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

/// `text` made printable, as one word for a shell.
std::string quote_for_shell(std::string_view text);

/// The terminal cells that printable text takes.
std::size_t display_width(std::string_view text);

/// Printable text that is cut to `width` cells, with an ellipsis where something is left out.
std::string shortened(std::string_view text, std::size_t width);

/// Up to `count` of `names`, each in quotes, from the one that is most like `asked`.
std::string nearest_names(std::string_view asked, std::span<const std::string> names,
                          std::size_t count);

/// The parts of `text` between separators: one more than there are separators.
std::vector<std::string_view> split(std::string_view text, char separator);

/// "1 row", "2 rows".
std::string counted(std::uint64_t count, std::string_view noun);

/// "64 KiB", "1.5 GiB".
std::string size_text(std::uint64_t bytes);

/// Bytes from text like "4096", "64K", "1.5G" or "2 GiB", where K is 1024. Nothing for other text,
/// or for less than a byte.
std::optional<std::size_t> parse_size(std::string_view text);

/// What an `errno` value means.
std::string system_message(int code);

}  // namespace twinfold::detail
