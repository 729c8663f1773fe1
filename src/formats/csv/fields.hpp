// From structurals to fields, on either device.
//
// A structural index, as in simdjson, is the position of a delimiter or line feed outside quotes. A
// row's structurals start with the line feed before it, which for the first row of a text is -1,
// and end with its own.
#pragma once
#include <cstdint>

#include "formats/csv/layout.hpp"
#include "twinfold/io/row.hpp"

namespace twinfold::detail {

enum class row_class : std::uint8_t { data, empty, bare_delimiters, wrong_width };

/// The field between two structurals, without the CR of a CRLF.
TWINFOLD_HOST_DEVICE inline field_span raw_field(const char* text, const std::uint32_t* structurals,
                                                 bool ends_row) {
  field_span field{structurals[0] + 1, structurals[1]};
  if (ends_row && field.end != field.begin && text[field.end - 1] == '\r') --field.end;
  return field;
}

TWINFOLD_HOST_DEVICE inline row_class classify_row(const char* text,
                                                   const std::uint32_t* structurals,
                                                   std::uint32_t fields, row_widths widths) {
  const field_span last = raw_field(text, structurals + fields - 1, true);
  const bool is_kept = widths.keeps_empty && fields >= widths.least && fields <= widths.most &&
                       (fields > 1 || widths.usual == 1);
  if (last.end - structurals[0] == fields && !is_kept)
    return fields == 1 ? row_class::empty : row_class::bare_delimiters;
  if (fields == 1 && widths.usual > 1) {
    std::uint32_t at = last.begin;
    while (at != last.end && is_blank(text[at])) ++at;
    if (at == last.end) return row_class::empty;
  }
  const bool has_too_much =
      fields == widths.most && widths.widest_ends_empty && last.begin != last.end;
  return fields < widths.least || fields > widths.most || has_too_much ? row_class::wrong_width
                                                                       : row_class::data;
}

/// Whether text follows the closing quote of `raw` in a way that shows the quotes to be misread:
/// the cell spans lines, and so has swallowed rows, or a backslash may have escaped that quote.
TWINFOLD_HOST_DEVICE inline bool is_misquoted(const char* text, field_span raw,
                                              bool doubts_backslashes) {
  if (raw.begin == raw.end || text[raw.begin] != '"') return false;
  bool spans_lines = false;
  std::uint32_t at = raw.begin + 1;
  for (; at < raw.end; ++at) {
    spans_lines = spans_lines || text[at] == '\n' || text[at] == '\r';
    if (text[at] != '"') continue;
    if (at + 1 == raw.end || text[at + 1] != '"') break;
    ++at;
  }
  if (!spans_lines && !(doubts_backslashes && text[at - 1] == '\\')) return false;
  while (++at < raw.end)
    if (!is_blank(text[at])) return true;
  return false;
}

TWINFOLD_HOST_DEVICE inline bool has_misquoted_field(const char* text,
                                                     const std::uint32_t* structurals,
                                                     std::uint32_t fields,
                                                     bool doubts_backslashes) {
  for (std::uint32_t i = 0; i < fields; ++i)
    if (is_misquoted(text, raw_field(text, structurals + i, i + 1 == fields), doubts_backslashes))
      return true;
  return false;
}

TWINFOLD_HOST_DEVICE inline field_span trimmed(const char* text, field_span field) {
  const bytes kept = strip_spaces({text + field.begin, field.end - field.begin});
  return {static_cast<std::uint32_t>(kept.begin() - text),
          static_cast<std::uint32_t>(kept.end() - text)};
}

TWINFOLD_HOST_DEVICE inline field_span part_of(const char* text, field_span field,
                                               field_part part) {
  const bytes cell(text + field.begin, field.end - field.begin);
  if (part == field_part::time) {
    constexpr std::uint32_t zone_size = 6;  // Like " -0700", which is the start of the next field.
    const bool is_bracketed = !cell.empty() && cell[0] == '[' && text[field.end + zone_size] == ']';
    return is_bracketed ? field_span{field.begin + 1, field.end + zone_size} : field;
  }
  if (part == field_part::zone)
    return {field.begin, field.begin + static_cast<std::uint32_t>(cell.find(']'))};

  // What has no space is no request. A path may have spaces, and the oldest have no protocol.
  const auto after_method = field.begin + static_cast<std::uint32_t>(cell.find(' '));
  if (after_method == field.end) return {field.end, field.end};
  if (part == field_part::method) return {field.begin, after_method};
  std::uint32_t after_path = field.end - 1;
  while (text[after_path] != ' ') --after_path;
  if (after_path == after_method) after_path = field.end;
  if (part == field_part::path) return {after_method + 1, after_path};
  return {after_path == field.end ? field.end : after_path + 1, field.end};
}

/// Undoes the quoting of a field that starts with a quote, in place. The bytes that this frees
/// become spaces, so the lines and characters of the text still count the same.
TWINFOLD_HOST_DEVICE inline field_span unquote(char* text, field_span raw) {
  std::uint32_t from = raw.begin + 1;
  while (from < raw.end && text[from] != '"') ++from;
  if (from + 1 >= raw.end) return {raw.begin + 1, from};

  std::uint32_t to = from;
  for (bool closed = false; from < raw.end; ++from) {
    if (closed || text[from] != '"')
      text[to++] = text[from];
    else if (from + 1 < raw.end && text[from + 1] == '"')
      text[to++] = text[++from];
    else
      closed = true;
  }
  for (std::uint32_t freed = to; freed < raw.end; ++freed) text[freed] = ' ';
  return {raw.begin + 1, to};
}

TWINFOLD_HOST_DEVICE inline field_span constant_field(const selected_column& column,
                                                      std::uint32_t text_size) {
  return {text_size + column.constant_begin, text_size + column.constant_end};
}

/// Writes the spans of one row's `width` selected columns.
TWINFOLD_HOST_DEVICE inline void select_fields(char* text, std::uint32_t text_size,
                                               const std::uint32_t* structurals,
                                               std::uint32_t fields, bool has_quotes,
                                               const selected_column* selected, std::uint32_t width,
                                               field_span* spans) {
  for (std::uint32_t i = 0; i < width; ++i) {
    const selected_column column = selected[i];
    if (column.first_use != i || column.is_constant()) {
      spans[i] = column.is_constant() ? constant_field(column, text_size) : spans[column.first_use];
      continue;
    }
    const field_span raw = raw_field(text, structurals + column.field, column.field + 1 == fields);
    spans[i] = has_quotes && text[raw.begin] == '"' ? unquote(text, raw) : raw;
  }
}

}  // namespace twinfold::detail
