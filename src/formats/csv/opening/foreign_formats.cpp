#include "formats/csv/opening/foreign_formats.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "formats/csv/layout.hpp"
#include "formats/csv/line_ends.hpp"
#include "formats/parquet/footer.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t inspected_size = 4096;

struct foreign_format {
  const char* name;
  std::string_view converter = {};  // A command that prints CSV for the file that follows it.
};

#define TWINFOLD_WITH_PANDAS(reader)               \
  "python3 -c 'import pandas, sys; pandas." reader \
  "(sys.argv[1]).to_csv(sys.stdout, "              \
  "index=False)'"

constexpr foreign_format workbook{"an Excel workbook (.xlsx)", TWINFOLD_WITH_PANDAS("read_excel")};
constexpr foreign_format zip_archive{"a zip archive", "unzip -p"};

struct signature {
  std::size_t offset;
  std::string_view bytes;
  foreign_format format;
};

constexpr signature signatures[] = {
    {0, "ARROW1\0\0"sv, {"an Arrow (Feather) file", TWINFOLD_WITH_PANDAS("read_feather")}},
    {0, "\xD0\xCF\x11\xE0"sv, {"an Excel workbook (.xls)", workbook.converter}},
    {30,
     "mimetypeapplication/vnd.oasis.opendocument.s"sv,
     {"a spreadsheet (.ods)", workbook.converter}},
    {0, "\xFD\x37\x7A\x58\x5A\0"sv, {"compressed with xz", "xzcat"}},
    {4, "1AY&SY"sv, {"compressed with bzip2", "bzcat"}},
    {0, "\x04\x22\x4D\x18"sv, {"compressed with lz4", "lz4cat"}},
    {0, "7z\xBC\xAF\x27\x1C"sv, {"a 7z archive", "7z e -so"}},
    {257, "ustar\0"sv, {"a tar archive", "tar -xOf"}},
    {257, "ustar  \0"sv, {"a tar archive", "tar -xOf"}},
    {0, "SQLite format 3\0"sv, {"an SQLite database"}},
    {0, "%PDF-1."sv, {"a PDF document"}},
};

std::string for_shell(const std::string& name) {
  if (name.starts_with('<')) return "FILE";
  std::string quoted = name.starts_with('-') ? "'./" : "'";
  for (const char byte : printable(name))
    quoted += byte == '\'' ? R"('\'')"sv : std::string_view(&byte, 1);
  return quoted + '\'';
}

[[noreturn]] void refuse(const std::string& name, const foreign_format& format) {
  throw input_error({name}, fmt::format("this is {}, not delimited text", format.name),
                    format.converter.empty()
                        ? "Export it as CSV from the program that made it."
                        : fmt::format("Convert it on the way in: {} {} | twinfold ...",
                                      format.converter, for_shell(name)));
}

bool is_binary(std::string_view start, std::optional<char> delimiter) {
  const auto is_odd = [&](char byte) {
    return static_cast<unsigned char>(byte) < ' ' && !is_white_space(byte) && byte != '\x1B' &&
           byte != delimiter;
  };
  const std::string_view first_line = start.substr(0, first_line_of(start).size);
  if (delimiter != '\0' && first_line.find('\0') != std::string_view::npos) return true;
  // About one random byte in ten is such a control character.
  const auto odd_bytes = static_cast<std::size_t>(std::ranges::count_if(start, is_odd));
  return odd_bytes >= 4 && 50 * odd_bytes > start.size() && !is_utf8(start);
}

}  // namespace

void refuse_other_format(const std::string& name, std::string_view format) {
  throw input_error({name}, fmt::format("this is {}, but the input is read as other text", format),
                    "Give files of one format.");
}

void refuse_known_formats(byte_source& bytes) {
  if (parquet::is_parquet(bytes)) refuse_other_format(bytes.name(), "Parquet");
  const std::string_view start = bytes.head(inspected_size);
  for (const auto& [offset, expected, format] : signatures)
    if (start.substr(std::min(offset, start.size())).starts_with(expected))
      refuse(bytes.name(), format);
  if (!start.starts_with("PK\x03\x04")) return;
  const auto names = [&](std::string_view member) {
    return start.find(member) != std::string_view::npos;
  };
  const bool is_workbook =
      names("xl/") || names("[Content_Types].xml") || names("docProps/") || names("_rels/");
  refuse(bytes.name(), is_workbook ? workbook : zip_archive);
}

void refuse_wide_text(byte_source& text) {
  constexpr std::size_t characters = 4;
  const std::string_view start = text.head(2 * characters);
  if (start.size() < 2 * characters) return;
  for (const std::size_t high : {0U, 1U}) {
    bool is_wide = true;
    for (std::size_t at = 0; at < start.size(); at += 2)
      is_wide = is_wide && start[at + high] == '\0' &&
                static_cast<unsigned char>(start[at + 1 - high]) >= '\t';
    if (is_wide)
      throw input_error({text.name()}, "this seems to be UTF-16 with no byte order mark",
                        fmt::format("Give --encoding UTF-16{}.", high == 0 ? "BE" : "LE"));
  }
}

void refuse_other_text(const std::string& name, std::string_view start,
                       std::optional<char> delimiter) {
  if (is_binary(start.substr(0, inspected_size), delimiter))
    throw input_error({name}, "this is a binary file, not delimited text",
                      "Export it as CSV. If it is text in a wide encoding, give --encoding.");
  if (delimiter) return;  // Then the user knows it for a table.

  while (!start.empty() && is_white_space(start[0])) start.remove_prefix(1);
  if (start.starts_with("<?xml") || start.starts_with("<!DOCTYPE") || start.starts_with("<html"))
    refuse(name, {"XML or HTML"});
}

}  // namespace twinfold::detail
