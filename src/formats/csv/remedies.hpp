// Works out which flag would make a file read rightly.
#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace twinfold::detail {

struct open_source;

inline constexpr const char* quote_remedy =
    "Close the quote, or give --quote none if quotes are ordinary text in this file.";
inline constexpr const char* escape_remedy =
    R"(If a backslash escapes the next character, as MySQL's does, give --escape backslash.)";
inline constexpr const char* blanks_remedy =
    "If blanks part its fields, give --delimiter space, or for a web log --log combined or common.";
inline constexpr const char* encoding_remedy =
    "Name the file's encoding, as in --encoding windows-1252.";
inline constexpr const char* unnamed_remedy =
    "Give --unnamed first if the first column has no name, like R's row names, or --unnamed last.";

/// Like "--skip-footer 2", which leaves out `ending`: the text from a row on to the table's end.
std::string footer_flag(const open_source& table, std::string_view ending);

/// For a table that starts on `line`, below the first. `ending` is as above, or empty.
std::string second_table_remedy(const open_source& table, std::uint64_t line,
                                std::string_view ending);

/// Whether blanks split both the table's first row and `row` into more fields than it has.
bool looks_split_at_blanks(const open_source& table, std::string_view row);

/// For a tidied `row` on `line` that has too few or too many `fields`.
std::string width_remedy(const open_source& table, std::uint64_t line, std::string_view row,
                         std::size_t fields);

/// For a cell on `line` that a job has refused, where the file is at fault and not the cell.
std::optional<std::string> cell_remedy(const open_source& table, std::uint64_t line,
                                       std::string_view cell);

}  // namespace twinfold::detail
