#include "formats/csv/opening/open_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "formats/bytes/decode.hpp"
#include "formats/bytes/decompress.hpp"
#include "formats/bytes/footer.hpp"
#include "formats/csv/line_ends.hpp"
#include "formats/csv/opening/choose_reading.hpp"
#include "formats/csv/opening/foreign_formats.hpp"
#include "formats/csv/opening/leading_lines.hpp"
#include "formats/csv/opening/number_styles.hpp"
#include "formats/csv/opening/read_header.hpp"
#include "formats/jsonl/open_lines.hpp"
#include "formats/parquet/footer.hpp"

namespace twinfold::detail {
namespace {

/// Steps over Excel's `sep=;` line, and returns its delimiter.
std::optional<char> take_separator_line(open_source& table) {
  const std::string_view sample = sample_of(table);
  const line_extent extent = first_line_of(sample);
  std::string_view line = sample.substr(0, extent.size);
  if (line.size() > 2 && line.starts_with('"') && line.ends_with('"'))
    line = line.substr(1, line.size() - 2);
  if (line.size() != 5 || !equal_but_for_case(line.substr(0, 4), "sep=") || line[4] == '"')
    return std::nullopt;
  step_over(table, sample.substr(0, extent.whole_size()));
  return line[4];
}

reading choose_reading(const open_source& table, std::optional<char> delimiter,
                       const header_request& request) {
  const reading_choice choice{sample_of(table), table.syntax(), table.layout.missing,
                              request.options, request.hints};
  if (delimiter) return choice.with_delimiter(*delimiter);
  if (const open_source* earlier = request.earlier)
    if (const auto alike =
            choice.with_width(earlier->layout.dialect.delimiter, earlier->columns.size()))
      return *alike;
  return choice.best(table.bytes->name());
}

/// Moves `table` over its title or notes, to the row at `end`.
void skip_notes(open_source& table, std::uint64_t end) {
  skip_blank_rows(table);
  if (table.data_start >= end) return;
  const std::uint64_t line = table.first_line;
  const std::string first(peek_row(table).without_end());
  std::size_t count = 0;
  for (; table.data_start < end; skip_blank_rows(table), ++count)
    step_over(table, peek_row(table).text);
  table.bare_rows = 0;  // Spreadsheets write them to set a title off.
  table.warnings.emplace_back(
      line, fmt::format("skipped {} above the header on line {}, starting with {}. Give --skip to "
                        "say how many lines to skip.",
                        counted(count, "row"), table.first_line, quote_for_message(first)));
}

open_source open_unpacked(const source& origin) {
  open_source file{.bytes = std::make_shared<byte_source>(origin),
                   .layout = {.kind = record_kind::items}};
  // A download that was compressed for the journey may well have been compressed before.
  for (int layer = 0; layer < 2 && !compression_of(*file.bytes).empty(); ++layer) {
    file.storage.append(compression_of(*file.bytes)) += ", ";
    file.bytes = decompressed(std::move(file.bytes));
  }
  return file;
}

open_source as_text(open_source file, record_kind kind, const std::string& encoding) {
  refuse_known_formats(*file.bytes);
  decoded_text text = decode(std::move(file.bytes), encoding);
  refuse_wide_text(*text.bytes);
  return {.bytes = std::move(text.bytes),
          .layout = {.kind = kind},
          .data_start = text.start,
          .storage = file.storage + text.encoding};
}

void for_each_setting(auto& archive, auto& table) {
  archive(table.layout.kind, table.layout.dialect, table.layout.widths, table.layout.trims,
          table.splits_at_blanks, table.comment, table.columns, table.part_columns,
          table.has_header, table.header_line, table.first_line, table.quotes,
          table.quotes_are_text, table.header.text, table.header.pair[0], table.header.pair[1],
          table.header.pair_offset, table.underline);
}

}  // namespace

std::string pack_start(const open_source& table) {
  packer out;
  for_each_setting(out, table);
  out(sample_of(table));
  return out.bytes();
}

open_source unpack_start(std::string_view packed, const std::string& name) {
  open_source table;
  std::string sample;
  unpacker in(packed);
  for_each_setting(in, table);
  in(sample);
  table.bytes = holding(std::move(sample), name);
  return table;
}

std::string_view sample_of(const open_source& source) {
  return source.bytes->peek(source.data_start, sample_size);
}

std::string_view whole_lines(std::string_view sample) {
  return sample.size() < sample_size ? sample : sample.substr(0, sample.find_last_of("\r\n") + 1);
}

std::string_view whole_characters(std::string_view text, std::size_t size) {
  if (text.size() < size) return text;
  text = text.substr(0, size);
  while (!text.empty() && (text.back() & 0xC0) == 0x80) text.remove_suffix(1);
  return text.substr(0, text.size() - 1);
}

open_source open_text(const source& origin, record_kind kind, const std::string& encoding) {
  return as_text(open_unpacked(origin), kind, encoding);
}

open_source open_table(const source& origin, const table_options& options, const table_hints& hints,
                       std::size_t longest, const open_source* earlier) {
  open_source table = open_unpacked(origin);
  if (earlier == nullptr && parquet::is_parquet(*table.bytes)) return table;
  table = as_text(std::move(table), record_kind::rows, options.encoding);
  table.bytes = without_footer(std::move(table.bytes), options.skip_footer, hints.temp_dir);
  table.footer_lines = options.skip_footer;
  table.data_start = table.bytes->head(table.data_start).size();  // The footer may have been all.
  table.longest = std::min(longest, longest_record);
  table.splits_at_blanks = options.split_at_blanks;
  table.comment = options.comment;
  table.skips_bad_rows = options.skip_bad_rows;
  table.layout.trims = options.trim;
  table.layout.missing = join_markers(options.missing);
  table.layout.dialect.quoting = options.quoting;

  skip_lines(table, options.skip.value_or(0));
  std::optional<char> delimiter = options.split_at_blanks ? ' ' : options.delimiter;
  if (earlier != nullptr && earlier->layout.kind == record_kind::lines)
    return jsonl::as_lines(std::move(table), false);
  if (!delimiter && jsonl::holds_objects(table)) {
    if (earlier != nullptr) refuse_other_format(table.bytes->name(), "JSON");
    return jsonl::as_lines(std::move(table), true);
  }
  refuse_other_text(table.bytes->name(), whole_characters(sample_of(table), byte_source::kept_size),
                    delimiter);
  if (const auto named = take_separator_line(table); !delimiter) delimiter = named;
  table.layout.dialect.delimiter = delimiter.value_or(',');
  const auto declared = read_directives(sample_of(table), table.syntax(), delimiter.has_value());
  if (declared) {
    delimiter = declared->delimiter;
    table.splits_at_blanks = declared->splits_at_blanks;
    table.comment = "#";
    table.header_line = table.first_line + declared->lines_before_names;
  }
  skip_blank_lines(table);

  const header_request request{options, hints, earlier, declared};
  const reading chosen = choose_reading(table, delimiter, request);
  table.quotes = chosen.quotes.style;
  table.quotes_are_text = !options.quoting;
  table.layout.dialect.delimiter = chosen.delimiter;
  table.layout.dialect = table.syntax().tidied_dialect();
  table.layout.doubts_backslashes = chosen.quotes.doubts_backslashes;
  skip_notes(table, table.data_start + (declared ? 0 : chosen.table_start));
  read_header(table, request);
  if (const std::string_view rows = sample_of(table); rows.size() < sample_size)
    table.ending = rows.substr(rows.size() - std::min(rows.size(), byte_source::kept_size));
  return table;
}

}  // namespace twinfold::detail
