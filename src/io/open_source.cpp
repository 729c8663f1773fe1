#include "io/open_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/detect_delimiter.hpp"
#include "io/faults.hpp"
#include "io/plain_rows.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t sample_size = std::size_t{1} << 20;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

struct foreign_format {
  std::string_view magic;
  const char* name;
  const char* filter;
};
constexpr foreign_format foreign_formats[] = {
    {"\x1F\x8B\x08"sv, "packed with gzip", "zcat"},
    {"\x28\xB5\x2F\xFD"sv, "packed with zstd", "zstdcat"},
    {"\xFF\xFE"sv, "UTF-16 text", "iconv -f UTF-16 -t UTF-8"},
    {"\xFE\xFF"sv, "UTF-16 text", "iconv -f UTF-16 -t UTF-8"},
};

char choose_delimiter(const open_source& table, const table_options& options,
                      const record_layout* earlier) {
  if (options.delimiter) return *options.delimiter;
  const std::string_view sample = table.bytes->head(sample_size).substr(table.data_start);
  if (earlier != nullptr) {
    const dialect known = earlier->dialect;
    if (measure_row(skip_blank_rows(sample, known.delimiter), known).fields == earlier->field_count)
      return known.delimiter;
  }
  return detect_delimiter(sample, options.quoting, table.bytes->name());
}

/// Returns the first row that is not blank, having moved `table` up to it; empty at the end.
std::string_view skip_to_first_row(open_source& table) {
  for (std::size_t wanted = sample_size;;) {
    const std::string_view head = table.bytes->head(wanted);
    const std::string_view rest = head.substr(table.data_start);
    const row_shape shape = measure_row(rest, table.layout.dialect);
    if (shape.size - (shape.has_line_end ? 1 : 0) > longest_record)
      throw record_too_long(table, table.first_line, rest);
    if (!shape.has_line_end && head.size() == wanted) {
      wanted = std::min(2 * wanted, table.data_start + longest_record + 2);
      continue;
    }
    if (shape.unclosed_quote) throw unclosed_quote(table, table.first_line, rest);
    if (shape.fields > most_columns)
      throw input_error(
          {table.bytes->name(), table.first_line},
          fmt::format("the row has {} fields, over the limit of {}", shape.fields, most_columns),
          "Check the file's line ends and --delimiter.");
    if (!shape.is_blank || rest.empty()) return rest.substr(0, shape.size);
    table.bare_rows += shape.fields > 1 ? 1 : 0;
    table.data_start += shape.size;
    ++table.first_line;
  }
}

/// A file whose lines end in CR alone would pass for one long header with no rows.
void refuse_bare_carriage_returns(const open_source& table, std::string_view first_row) {
  const std::string_view line = first_row.substr(0, first_row.find('\n'));
  const std::size_t found = line.find('\r');
  if (found == std::string_view::npos || found + 1 == line.size()) return;
  if (measure_row(line.substr(0, found), table.layout.dialect).unclosed_quote) return;
  throw input_error({table.bytes->name(), table.first_line},
                    "the line ends in a carriage return, not in LF or CRLF",
                    R"(Pipe it in through a filter: tr '\r' '\n' < FILE | twinfold ...)");
}

}  // namespace

open_source open_text(std::shared_ptr<byte_source> bytes, record_kind kind) {
  const std::string_view start = bytes->head(4);
  for (const foreign_format& format : foreign_formats)
    if (start.starts_with(format.magic))
      throw input_error(
          {bytes->name()}, fmt::format("this is {}", format.name),
          fmt::format("Pipe it in through a filter: {} < FILE | twinfold ...", format.filter));
  const std::size_t skipped = start.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
  return {.bytes = std::move(bytes), .layout = {.kind = kind}, .data_start = skipped};
}

open_source open_table(std::shared_ptr<byte_source> bytes, const table_options& options,
                       const record_layout* earlier) {
  open_source table = open_text(std::move(bytes), record_kind::rows);
  table.has_header = options.header;
  table.layout.dialect = {choose_delimiter(table, options, earlier), options.quoting};

  const std::string_view first_row = skip_to_first_row(table);
  if (first_row.empty()) return table;
  refuse_bare_carriage_returns(table, first_row);
  table.columns = split_row(first_row, table.layout.dialect);
  table.layout.field_count = static_cast<std::uint32_t>(table.columns.size());
  if (options.header) {
    table.data_start += first_row.size();
    table.first_line += static_cast<std::uint64_t>(std::ranges::count(first_row, '\n'));
  } else {
    for (std::size_t i = 0; i < table.columns.size(); ++i) table.columns[i] = std::to_string(i + 1);
  }
  return table;
}

}  // namespace twinfold::detail
