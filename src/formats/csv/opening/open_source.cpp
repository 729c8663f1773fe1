#include "formats/csv/opening/open_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "formats/bytes/decode.hpp"
#include "formats/bytes/decompress.hpp"
#include "formats/bytes/footer.hpp"
#include "formats/csv/faults.hpp"
#include "formats/csv/line_ends.hpp"
#include "formats/csv/opening/detect_delimiter.hpp"
#include "formats/csv/opening/foreign_formats.hpp"
#include "formats/csv/opening/row_sample.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

struct next_row {
  std::string_view text;  ///< Lasts until the source's head is read again. Empty at the end.
  row_shape shape;
};

/// The whole row at `data_start`, however far past the sample it goes.
next_row peek_row(const open_source& table, const row_syntax& syntax) {
  constexpr std::size_t spare = 2 * line_end_lookahead + 2;
  for (std::size_t wanted = byte_source::kept_size;;
       wanted = std::min(2 * wanted, table.longest + spare)) {
    const std::string_view rest =
        table.bytes->head(table.data_start + wanted).substr(table.data_start);
    const row_shape shape = measure_row(rest, syntax);
    if (shape.size - shape.end_size > table.longest)
      throw record_too_long(table, table.first_line, rest);
    if (shape.fields > most_columns)
      throw input_error({table.bytes->name(), table.first_line},
                        fmt::format("the row has more fields than the limit of {}", most_columns),
                        "Check the file's line ends and --delimiter.");
    if (rest.size() < wanted || shape.size + line_end_lookahead <= rest.size())
      return {rest.substr(0, shape.size), shape};
  }
}

void step_over(open_source& table, std::string_view text) {
  table.data_start += text.size();
  table.first_line += count_line_ends(text);
}

void skip_lines(open_source& table, std::uint64_t count) {
  for (next_row line; count != 0 && !(line = peek_row(table, {})).text.empty(); --count)
    step_over(table, line.text);
}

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

char choose_delimiter(const open_source& table, const table_options& options, bool may_have_notes,
                      const record_layout* earlier) {
  if (earlier != nullptr) {
    const row_sample rows(sample_of(table), {earlier->dialect, false, options.comment},
                          may_have_notes);
    if (rows.width() == earlier->widths.usual && rows.width() > 1)
      return earlier->dialect.delimiter;
  }
  return detect_delimiter(sample_of(table), table.syntax(), may_have_notes, table.bytes->name());
}

/// Moves `table` up to the first row that is not blank, and returns it.
next_row skip_blank_rows(open_source& table) {
  for (;;) {
    const next_row row = peek_row(table, table.syntax());
    if (row.shape.unclosed_quote) throw unclosed_quote(table, table.first_line, row.text);
    if (!row.shape.is_blank || row.text.empty()) return row;
    if (row.shape.fields > 1 && table.bare_rows++ == 0)
      table.first_bare_row = {table.data_start, table.first_line};
    step_over(table, row.text);
  }
}

void skip_notes(open_source& table, std::size_t count) {
  table.notes.count = count;
  for (std::size_t i = 0; i < count; ++i) {
    const next_row note = skip_blank_rows(table);
    if (i == 0) {
      table.notes.line = table.first_line;
      table.notes.first = note.text.substr(0, note.shape.size - note.shape.end_size);
    }
    step_over(table, note.text);
  }
  if (count == 0) return;
  skip_blank_rows(table);
  table.bare_rows = 0;  // Spreadsheets write them to set a title off.
}

row_widths widths_of(const open_source& table, const row_sample& rows, bool is_ragged) {
  const auto count = static_cast<std::uint32_t>(table.columns.size());
  if (is_ragged) return {count, 1, most_columns};
  if (!table.has_header) return {count, count, count};
  if (rows.end_in_extra_delimiter()) return {count + 1, count, count + 1, true};
  if (count > 1 && table.columns.back().empty())
    return {rows.usual_width() + 1 == count ? count - 1 : count, count - 1, count};
  return {count, count, count};
}

void read_header(open_source& table, const table_options& options, bool may_have_notes) {
  skip_blank_rows(table);
  skip_notes(table, row_sample(sample_of(table), table.syntax(), may_have_notes).notes());
  const row_sample rows(sample_of(table), table.syntax(), false);
  const next_row first = skip_blank_rows(table);
  if (first.text.empty()) return;

  table.header_line = table.first_line;
  table.columns = split_row(first.text, table.syntax());
  if (options.header) {
    step_over(table, first.text);
  } else {
    if (options.ragged)
      table.columns.resize(
          std::max(table.columns.size(), std::min(rows.greatest_width(), most_columns)));
    for (std::size_t i = 0; i < table.columns.size(); ++i) table.columns[i] = std::to_string(i + 1);
  }
  table.layout.widths = widths_of(table, rows, options.ragged);
}

void for_each_setting(auto& archive, auto& table) {
  archive(table.layout.kind, table.layout.dialect, table.layout.widths, table.layout.trims,
          table.splits_at_blanks, table.comment, table.columns, table.has_header, table.header_line,
          table.first_line);
}

}  // namespace

std::string pack_start(const open_source& table) {
  packer out;
  for_each_setting(out, table);
  out(sample_of(table));
  return out.bytes();
}

open_source unpack_start(std::string_view packed, const std::string& name) {
  struct kept_sample {
    std::string text;
    std::optional<byte_source> bytes;
  };
  const auto kept = std::make_shared<kept_sample>();
  open_source table;
  unpacker in(packed);
  for_each_setting(in, table);
  in(kept->text);
  table.bytes = {kept, &kept->bytes.emplace(source::memory(kept->text, name))};
  return table;
}

std::string_view sample_of(const open_source& source) {
  return source.bytes->head(source.data_start + sample_size).substr(source.data_start);
}

open_source open_text(const source& origin, record_kind kind, const std::string& encoding) {
  auto bytes = std::make_shared<byte_source>(origin);
  std::string storage;
  // A download that was compressed for the journey may well have been compressed before.
  for (int layer = 0; layer < 2 && !compression_of(*bytes).empty(); ++layer) {
    storage.append(compression_of(*bytes)) += ", ";
    bytes = decompressed(std::move(bytes));
  }
  refuse_known_formats(*bytes);
  decoded_text text = decode(std::move(bytes), encoding);
  refuse_wide_text(*text.bytes);
  return {.bytes = std::move(text.bytes),
          .layout = {.kind = kind},
          .data_start = text.start,
          .storage = storage + text.encoding};
}

open_source open_table(const source& origin, const table_options& options,
                       const table_hints& /*hints*/, std::size_t longest,
                       const open_source* earlier) {
  open_source table = open_text(origin, record_kind::rows, options.encoding);
  table.bytes = without_footer(std::move(table.bytes), options.skip_footer);
  table.data_start = table.bytes->head(table.data_start).size();  // The footer may have been all.
  table.longest = longest;
  table.has_header = options.header;
  table.splits_at_blanks = options.split_at_blanks;
  table.comment = options.comment;
  table.skips_bad_rows = options.skip_bad_rows;
  table.layout.trims = options.trim;
  table.layout.dialect.quoting = options.quoting;

  skip_lines(table, options.skip.value_or(0));
  std::optional<char> delimiter = options.split_at_blanks ? ' ' : options.delimiter;
  refuse_other_text(table.bytes->name(), sample_of(table), delimiter);
  if (const auto declared = take_separator_line(table); !delimiter) delimiter = declared;
  const bool may_have_notes = options.header && !options.skip;
  table.layout.dialect.delimiter =
      delimiter ? *delimiter
                : choose_delimiter(table, options, may_have_notes,
                                   earlier != nullptr ? &earlier->layout : nullptr);
  read_header(table, options, may_have_notes);
  return table;
}

}  // namespace twinfold::detail
