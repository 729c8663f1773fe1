#include "formats/csv/faults.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "formats/csv/line_ends.hpp"
#include "formats/csv/opening/number_styles.hpp"
#include "formats/csv/plain_rows.hpp"
#include "formats/csv/remedies.hpp"

namespace twinfold::detail {
namespace {

/// The position just after `before`, which starts a line.
source_position position_after(const open_source& source, std::uint64_t line,
                               std::string_view before) {
  line += count_line_ends(before);
  if (source.splits_at_blanks || source.quotes != quote_style())
    return {source.bytes->name(), line};  // Tidying has moved the fields.
  const auto starts_character = [](char byte) { return (byte & 0xC0) != 0x80; };
  const auto characters =
      std::ranges::count_if(before.substr(before.find_last_of("\r\n") + 1), starts_character);
  return {source.bytes->name(), line, static_cast<std::uint64_t>(characters) + 1};
}

source_position position_in(const chunk& part, std::size_t offset) {
  if (part.origin.source->is_picked) {
    const std::vector<anchor>& lines = part.origin.anchors;
    const auto before =
        std::ranges::upper_bound(lines, offset, {}, &anchor::offset) - lines.begin();
    return {part.origin.source->bytes->name(),
            part.origin.first_line + static_cast<std::uint64_t>(before) - 1};
  }
  source_position where =
      position_after(*part.origin.source, part.origin.first_line, {part.text.data(), offset});
  // A chunk of words may start inside a line.
  if (part.origin.source->layout.kind == record_kind::words) where.character = 0;
  return where;
}

const char* record_noun(record_kind kind) {
  return kind == record_kind::rows ? "row" : kind == record_kind::words ? "word" : "line";
}

/// The place among the record's fields of the one that the job pointed at, if any.
std::optional<std::size_t> field_at_fault(const record_batch& batch, const record_fault& fault) {
  const std::span fields(batch.fields + fault.record * batch.width, batch.width);
  const auto at =
      reinterpret_cast<std::uintptr_t>(fault.at) - reinterpret_cast<std::uintptr_t>(batch.text);
  // From the end, since a column may be selected both as text and, later, as a number.
  for (std::size_t i = fields.size(); i-- > 0;)
    if (fields[i].begin <= at && at <= fields[i].end) return i;
  return std::nullopt;
}

std::optional<style_fault> style_fault_of(const record_layout& layout, const record_batch& batch,
                                          const record_fault& fault) {
  const std::optional<std::size_t> field = field_at_fault(batch, fault);
  const std::size_t first_number = batch.width - layout.styles.size();
  if (!field || *field < first_number) return std::nullopt;
  return explain(batch.get<row>(fault.record)[*field], layout.styles[*field - first_number]);
}

std::string_view row_at(const chunk& part, std::size_t offset) {
  const std::string_view rest = std::string_view(part.text.data(), part.text.size()).substr(offset);
  const row_shape shape = measure_row(rest, {part.origin.source->layout.dialect});
  return rest.substr(0, shape.size - shape.end_size);
}

/// For `text` from a quote on, which seems not to be closed where it should.
std::string remedy_for_quote(const open_source& source, std::string_view text) {
  if (source.quotes.has_backslashes)
    return R"(Close the quote, or give --escape none if \" is not an escaped quote in this file.)";
  return text.find(R"(\")") < text.size() ? escape_remedy : quote_remedy;
}

/// `row` starts on `line`.
input_error misquoted(const open_source& source, std::uint64_t line, std::string_view row,
                      const misquoted_cell& cell) {
  const source_position where = position_after(source, line, row.substr(0, cell.offset));
  const std::string_view text = row.substr(cell.offset, cell.size);
  const std::string column = column_label(source, cell.field);
  if (const std::uint64_t lines = count_line_ends(text); lines != 0)
    return {where,
            fmt::format("the quote that opens {} is closed only {} later, in the middle of a cell",
                        column, counted(lines, "line")),
            remedy_for_quote(source, text)};
  return {where,
          fmt::format(R"({} has \" before more text, which no row in the first 1 MiB explains)",
                      column),
          "If that is an escaped quote, give --escape backslash, and otherwise --escape none."};
}

}  // namespace

std::string column_label(const open_source& source, std::size_t field) {
  if (field >= selected_column::first_constant)
    return "column " +
           quote_for_message(source.constant_names[field - selected_column::first_constant]);
  if (source.has_header && field < source.columns.size())
    return (source.is_picked ? "field " : "column ") + quote_for_message(source.columns[field]);
  return fmt::format("column {}", field + 1);
}

bool swallows_rows(std::string_view row, dialect rules) {
  return std::ranges::any_of(split_row(row, {rules}), [&](const std::string& cell) {
    return holds(cell, rules.delimiter) && first_line_of(cell).end_size != 0;
  });
}

input_error record_too_long(const open_source& source, std::uint64_t line,
                            std::string_view record) {
  const record_layout& layout = source.layout;
  const bool is_for_memory = source.longest < longest_record;
  const std::string cause = fmt::format("the {} is longer than {} {}", record_noun(layout.kind),
                                        is_for_memory ? "a quarter of --memory," : "the limit of",
                                        size_text(source.longest));
  const char* remedy = is_for_memory ? "Raise --memory, or check that the file is text."
                                     : "Check that the file is text.";
  if (layout.kind != record_kind::rows) return {{source.bytes->name(), line}, cause, remedy};
  const row_shape shape = measure_row(record.substr(0, source.longest), source.syntax());
  const std::string column = column_label(source, shape.fields - 1);
  if (shape.unclosed_quote)
    return {position_after(source, line, record.substr(0, *shape.unclosed_quote)),
            fmt::format("{}: the quote that opens {} is still not closed", cause, column),
            quote_remedy};
  return {{source.bytes->name(), line},
          fmt::format("{}, which it passes in {}", cause, column),
          remedy};
}

input_error unclosed_quote(const open_source& source, std::uint64_t line, std::string_view row) {
  const row_shape shape = measure_row(row, source.syntax());
  return {position_after(source, line, row.substr(0, shape.unclosed_quote.value_or(0))),
          fmt::format("the quote that opens {} is never closed",
                      column_label(source, shape.fields - 1)),
          remedy_for_quote(source, row)};
}

input_error unclosed_quote_in_line(const chunk& part, std::size_t offset) {
  return {position_in(part, offset), "a quote is not closed on its line", quote_remedy};
}

input_error misquoted_row(const chunk& part, std::size_t offset) {
  const open_source& source = *part.origin.source;
  const std::string_view row = row_at(part, offset);
  return misquoted(source, position_in(part, offset).line, row,
                   find_misquoted_cell(row, source.layout).value_or(misquoted_cell{}));
}

void check_quotes(const open_source& source, std::string_view row) {
  if (const auto cell = find_misquoted_cell(row, source.layout))
    throw misquoted(source, source.first_line, row, *cell);
}

input_error cut_inside_record(const open_source& source) {
  return {{source.bytes->name()}, "it changed while it was read", "Run again once it is whole."};
}

input_error partial_item(const open_source& source, std::size_t extra_bytes) {
  return {{source.bytes->name()},
          fmt::format("it ends {} into an item of {}", counted(extra_bytes, "byte"),
                      counted(source.layout.item_size, "byte")),
          "Check that it is whole and holds items of this type."};
}

input_error wrong_width(const chunk& part, std::size_t offset, std::size_t fields) {
  const open_source& source = *part.origin.source;
  const std::size_t expected = source.field_count();
  source_position where = position_in(part, offset);
  where.character = 0;
  if (fields > most_columns)
    return {where, fmt::format("the row has more fields than the limit of {}", most_columns),
            "Check the file's line ends and --delimiter."};

  const std::string cause =
      fmt::format("the row has {} but the {} has {}: {}", counted(fields, "field"),
                  source.has_header && !source.has_given_names ? "header" : "first row", expected,
                  fields < expected ? column_label(source, fields) + " is missing"
                                    : "there is more after " + column_label(source, expected - 1));
  return {where, cause, width_remedy(source, where.line, row_at(part, offset), fields)};
}

bool is_ambiguous_number(const record_layout& layout, const record_batch& batch,
                         const record_fault& fault) {
  const std::optional<style_fault> found = style_fault_of(layout, batch, fault);
  return found && found->is_ambiguous;
}

std::exception_ptr with_cause(const input_error& refusal, const record_fault& fault) {
  if (!fault.thrown) return std::make_exception_ptr(refusal);
  try {
    try {
      std::rethrow_exception(fault.thrown);
    } catch (...) {
      std::throw_with_nested(refusal);
    }
  } catch (...) {
    return std::current_exception();
  }
}

input_error refused_record(const chunk& part, const record_batch& batch,
                           const record_fault& fault) {
  const open_source& source = *part.origin.source;
  const record_layout& layout = source.layout;
  if (layout.kind == record_kind::items)
    return {{source.bytes->name()},
            fmt::format("the item at index {}: {}",
                        part.origin.offset / layout.item_size + fault.record, fault.cause),
            fault.remedy};

  const std::span fields(batch.fields + fault.record * batch.width, batch.width);
  const auto at =
      reinterpret_cast<std::uintptr_t>(fault.at) - reinterpret_cast<std::uintptr_t>(batch.text);
  const std::optional<std::size_t> field = field_at_fault(batch, fault);
  const bool in_record = field.has_value();

  std::string subject = fmt::format("the {}", record_noun(layout.kind));
  if (in_record && layout.kind == record_kind::rows)
    subject = column_label(source, layout.selected[*field].field);
  if (!fault.held.empty() || in_record) subject += " holds " + quote_for_message(fault.held);

  const bool is_in_text = in_record && !layout.selected[*field].is_constant();
  source_position where =
      position_in(part, is_in_text ? static_cast<std::size_t>(batch.text - part.text.data()) + at
                                   : batch.start_of(fault.record));
  // Undoing quotes may have moved a line break in an earlier cell, and with it the line's start.
  const auto has_line_break = [&](field_span span) {
    return span.end < at &&
           first_line_of({batch.text + span.begin, span.end - span.begin}).end_size != 0;
  };
  if (!is_in_text || std::ranges::any_of(fields, has_line_break)) where.character = 0;
  if (const auto misfit = style_fault_of(layout, batch, fault))
    return {where, subject + ": " + misfit->cause, misfit->remedy};
  const bool is_cell =
      is_in_text && !source.is_picked && layout.kind == record_kind::rows && !fault.thrown;
  const auto better = is_cell ? cell_remedy(source, where.line, fault.held) : std::nullopt;
  return {where, subject + ": " + fault.cause, better.value_or(fault.remedy)};
}

}  // namespace twinfold::detail
