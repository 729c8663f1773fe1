#include "formats/table_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <utility>

#include "core/text.hpp"

namespace twinfold::detail {
namespace {

unsigned char delimiter_of(format chosen) {
  return chosen == format::tsv || chosen == format::table || chosen == format::markdown ? '\t'
                                                                                        : ',';
}

/// Spreadsheets skip spaces and control characters first, and some take the signs' wide forms too.
bool could_start_formula(std::string_view cell) {
  const std::size_t start = std::min(cell.find_first_not_of(' '), cell.size());
  const auto leads = [&](std::string_view sign) { return cell.substr(start).starts_with(sign); };
  const bool leads_with_control =
      start < cell.size() && (static_cast<unsigned char>(cell[start]) < ' ' || leads("\x7F"));
  return leads_with_control ||
         std::ranges::any_of(
             std::initializer_list<std::string_view>{"=", "+", "-", "@", "＝", "＋", "－", "＠"},
             leads);
}

void append_json_string(byte_buffer& out, std::string_view text) {
  out.room_for(text.size() + 2);
  out.push_back('"');
  while (!text.empty()) {
    const auto [code_point, size] = first_character(text);
    if (code_point < 0)
      out.append(fmt::format(R"(\\x{:02X})", static_cast<unsigned char>(text[0])));
    else if (code_point == '\n')
      out.append("\\n");
    else if (code_point < 0x20)
      out.append(fmt::format("\\u{:04x}", code_point));
    else if (code_point == '"' || code_point == '\\')
      out.append(code_point == '"' ? R"(\")" : R"(\\)");
    else
      out.append(text.substr(0, size));
    text.remove_prefix(size);
  }
  out.push_back('"');
}

/// With a backslash before each sign that Markdown would act on. An underscore within a word has no
/// meaning there.
std::string escaped_for_markdown(std::string_view cell) {
  const std::string text = printable(cell);
  const auto is_in_word = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string escaped;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (std::string_view("\\|*`[<&~$").find(text[at]) != std::string_view::npos ||
        (text[at] == '_' && !(is_in_word(at - 1) && is_in_word(at + 1))))
      escaped += '\\';
    escaped += text[at];
  }
  return escaped;
}

/// Each row starts with the byte that parts it from the one before; the first loses that.
std::vector<std::string> json_prefixes(const std::vector<output_column>& columns, format chosen) {
  std::vector<std::string> prefixes;
  std::set<std::string> taken;  // A reader would keep only one of two members with one name.
  for (const output_column& column : columns) {
    std::string name = column.name;
    for (int copy = 2; !taken.insert(name).second; ++copy)
      name = fmt::format("{}_{}", column.name, copy);
    byte_buffer prefix;
    prefix.append(!prefixes.empty() ? " " : chosen == format::json ? ",\n  {" : "\n{");
    append_json_string(prefix, name);
    prefix.append(": ");
    prefixes.emplace_back(prefix.view());
  }
  return prefixes;
}

}  // namespace

row_buffer::row_buffer(const table_writer& writer)
    : delimiters_(byte_vector{} + delimiter_of(writer.format_)),
      format_(writer.format_),
      cell_prefixes_(&writer.cell_prefixes_) {}

void row_buffer::begin_cell() {
  if (is_json()) put((*cell_prefixes_)[column_++]);
}

void row_buffer::put_bare(std::string_view prefix, std::string_view cell) {
  put(prefix);
  put(cell);
}

void row_buffer::put_quoted(std::string_view prefix, std::string_view cell) {
  out_.push_back('"');
  put(prefix);
  for (const char byte : cell) {
    if (byte == '"') out_.push_back('"');
    out_.push_back(byte);
  }
  out_.push_back('"');
}

void row_buffer::add_unusual(std::string_view cell) {
  is_utf8_ = is_utf8_ && detail::is_utf8(cell);
  const auto needs_quotes = [this](char byte) {
    // Where its locale splits at semicolons, a spreadsheet would find a new cell after one.
    return byte == static_cast<char>(delimiters_[0]) || byte == '"' || byte == '\n' ||
           byte == '\r' || (format_ == format::excel && (byte == ';' || byte == '\t'));
  };
  begin_cell();
  if (is_json())
    append_json_string(out_, cell);
  else if (format_ == format::markdown)
    put(escaped_for_markdown(cell));
  else if (format_ == format::table)
    put(cell.empty() ? "\"\"" : printable(cell));
  else if (const bool is_risky = format_ == format::excel && could_start_formula(cell);
           cell.empty() || std::ranges::any_of(cell, needs_quotes))
    put_quoted(is_risky ? "'" : "", cell);
  else
    put_bare(is_risky ? "'" : "", cell);
  end_cell(out_.room_for(1));
}

void row_buffer::add_name(std::string_view name) {
  const bool could_mislead =
      name.find_first_of(",;\t|") != std::string_view::npos || name.starts_with(utf8_mark);
  if (!is_delimited() || !could_mislead) return add_unusual(name);
  put_quoted("", name);
  end_cell(out_.room_for(1));
}

void row_buffer::add_number(std::string_view digits) {
  begin_cell();
  if (!digits.empty())
    put(digits);
  else if (is_json())
    put("null");
  else if (format_ != format::table && format_ != format::markdown && cell_prefixes_->size() == 1)
    put("\"\"");  // Or the row would be an empty line, which readers skip.
  end_cell(out_.room_for(1));
}

void row_buffer::add_infinity(bool negative) {
  const std::string text = negative ? "-inf" : "inf";
  add_number(is_json() ? '"' + text + '"' : text);
}

table_writer::table_writer(format chosen, std::vector<output_column> columns, sink output)
    : format_(chosen),
      columns_(std::move(columns)),
      output_(std::move(output)),
      cell_prefixes_(json_prefixes(columns_, chosen)) {
  if (format_ == format::json) output_("[");
  if (format_ == format::json || format_ == format::jsonl) return;
  if (format_ == format::excel) output_(utf8_mark);
  row_buffer header(*this);
  for (const output_column& column : columns_) header.add_name(column.name);
  header.end_row();
  write(header.formatted());
}

void table_writer::measure(const std::function<void()>& write_all) {
  if (held_.empty()) return;
  widen_for(held_);
  stage_ = stage::measuring;
  write_all();
  stage_ = stage::measured;
}

void table_writer::write(std::string_view text) {
  if (text.empty()) return;
  if (stage_ == stage::measuring) return widen_for(text);
  if (!is_aligned()) {
    output_(has_rows_ || !(format_ == format::json || format_ == format::jsonl) ? text
                                                                                : text.substr(1));
  } else if (stage_ == stage::holding) {
    held_ += text;
  } else {
    write_aligned(std::exchange(held_, {}));
    write_aligned(text);
  }
  has_rows_ = true;
}

void table_writer::finish() {
  if (format_ == format::json) output_(has_rows_ ? "\n]\n" : "]\n");
  if (format_ == format::jsonl && has_rows_) output_("\n");
  if (is_aligned()) write_aligned(held_);
}

void table_writer::widen_for(std::string_view rows) {
  // One very long cell sticks out, rather than having every other row padded to match.
  constexpr std::size_t widest_column = 120;
  constexpr std::size_t narrowest_in_markdown = 3;
  widths_.resize(columns_.size(), format_ == format::markdown ? narrowest_in_markdown : 0);
  for (const std::string_view line : split(rows.substr(0, rows.size() - 1), '\n')) {
    const std::vector<std::string_view> cells = split(line, '\t');
    for (std::size_t i = 0; i < cells.size(); ++i)
      widths_[i] = std::clamp(display_width(cells[i]), widths_[i], widest_column);
  }
}

std::string table_writer::rule_under_header() const {
  std::string rule;
  for (std::size_t i = 0; i < widths_.size(); ++i) {
    rule.append(i == 0 ? "" : "\t").append(widths_[i], '-');
    if (format_ == format::markdown && columns_[i].is_number) rule.back() = ':';
  }
  return rule;
}

void table_writer::write_aligned(std::string_view rows) {
  if (rows.empty()) return;
  if (stage_ == stage::holding) widen_for(rows);
  std::vector<std::string_view> lines = split(rows.substr(0, rows.size() - 1), '\n');
  const std::string rule = rule_under_header();
  const bool has_bars = format_ == format::markdown;
  if (std::exchange(stage_, stage::writing) != stage::writing)
    lines.insert(lines.begin() + 1, rule);

  constexpr std::size_t bytes_per_write = 64 << 10;
  std::string text;
  for (const std::string_view line : lines) {
    const std::vector<std::string_view> cells = split(line, '\t');
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::size_t padding = widths_[i] - std::min(widths_[i], display_width(cells[i]));
      const std::size_t before = columns_[i].is_number ? padding : 0;
      text.append(has_bars ? (i == 0 ? "| " : " | ") : (i == 0 ? "" : "  ")).append(before, ' ');
      std::string_view cell = cells[i];
      if (const std::size_t most = cell.find_last_not_of(' ') + 1; most > bytes_per_write) {
        output_(std::exchange(text, {}));
        output_(cell.substr(0, most));
        cell.remove_prefix(most);
      }
      text.append(cell).append(padding - before, ' ');
    }
    if (has_bars) text += " |";
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
    if (text.size() < bytes_per_write) continue;
    output_(text);
    text.clear();
  }
  output_(text);
}

}  // namespace twinfold::detail
