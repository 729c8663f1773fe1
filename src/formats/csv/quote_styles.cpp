#include "formats/csv/quote_styles.hpp"

#include <algorithm>

#include "formats/csv/cpu/structurals.hpp"
#include "formats/csv/text_state.hpp"

namespace twinfold::detail {
namespace {

bool is_separator(char byte, char delimiter) {
  return byte == '"' || byte == delimiter || byte == '\n' || byte == '\r';
}

bool is_escapable(char byte, char delimiter) {
  return is_separator(byte, delimiter) || byte == '\\' || byte == '0';
}

/// Writes the cells of a row, in quotes where their text has come to need them.
class cell_writer {
 public:
  cell_writer(std::string& out, char delimiter) : out_(out), delimiter_(delimiter) {}

  bool has_quoted_part() const { return has_quoted_part_; }

  void add_quote_mark() {
    out_ += '"';
    has_quoted_part_ = true;
    bare_start_ = out_.size();
  }

  void add_text(char byte, bool is_quoted) {
    if (is_quoted && byte == '"') out_ += '"';
    needs_quotes_ |=
        !is_quoted && is_separator(byte, delimiter_) && (byte != '"' || out_.size() == bare_start_);
    out_ += byte;
  }

  void end_cell() {
    if (!needs_quotes_) return;
    const std::string bare = out_.substr(bare_start_);
    out_.resize(bare_start_);
    has_quoted_part_ ? out_.pop_back() : out_.push_back('"');
    for (const char byte : bare) add_text(byte, true);
    out_ += '"';
  }

  void next_cell() {
    end_cell();
    out_ += delimiter_;
    bare_start_ = out_.size();
    has_quoted_part_ = needs_quotes_ = false;
  }

 private:
  std::string& out_;
  char delimiter_;
  std::size_t bare_start_ = out_.size();  // Of the cell's text that is outside quotes.
  bool has_quoted_part_ = false;
  bool needs_quotes_ = false;
};

}  // namespace

std::size_t find_escaped_separator(std::string_view text, char delimiter) {
  for (std::size_t at = text.find('\\'); at < text.size(); at = text.find('\\', at + 1))
    if (at + 1 < text.size() && is_separator(text[at + 1], delimiter)) return at;
  return std::string_view::npos;
}

std::size_t find_padded_quote(std::string_view text, char delimiter) {
  if (text.find('"') == std::string_view::npos) return std::string_view::npos;
  for (std::size_t at = find_any_case(text, " \""); at < text.size();
       at = find_any_case(text, " \"", at + 2))
    if (const std::size_t before = text.find_last_not_of(' ', at);
        before < text.size() && text[before] == delimiter)
      return before;
  return std::string_view::npos;
}

bool has_escapes(std::string_view text, char delimiter) {
  for (std::size_t at = text.find('\\'); at < text.size(); at = text.find('\\', at + 1))
    if (at + 1 == text.size() || is_escapable(text[at + 1], delimiter)) return true;
  return false;
}

bool needs_rewriting(std::string_view text, const row_syntax& syntax) {
  const auto has = [&](std::string_view part) { return find_any_case(text, part) < text.size(); };
  if (syntax.quotes.has_backslashes &&
      (has_escapes(text, syntax.dialect.delimiter) || (!syntax.dialect.quoting && has("\""))))
    return true;
  return syntax.quotes.is_padded && (has(" \"") || has("\" "));
}

void append_plain_row(std::string_view row, const row_syntax& syntax, std::string& out) {
  const char delimiter = syntax.dialect.delimiter;
  cell_writer cells(out, delimiter);
  text_state state;
  for (std::size_t at = 0; at < row.size(); ++at) {
    const text_state before = state;
    const bool is_quoted = before.quotes == quote_state::quoted;
    state.advance(row[at], syntax.dialect, syntax.quotes);
    if (state.follows_backslash && at + 1 < row.size() && is_escapable(row[at + 1], delimiter)) {
      state.advance(row[++at], syntax.dialect, syntax.quotes);
      cells.add_text(row[at] == '0' ? '\0' : row[at], is_quoted);
    } else if (row[at] == '"' && state.quotes != quote_state::in_text) {
      cells.add_quote_mark();
    } else if (row[at] == delimiter && state.is_between_cells()) {
      cells.next_cell();
    } else if (row[at] == ' ' && syntax.quotes.is_padded && before.is_between_cells()) {
      const std::size_t end = std::min(row.find_first_not_of(' ', at), row.size());
      const char next = end < row.size() ? row[end] : delimiter;
      if (next != (cells.has_quoted_part() ? delimiter : '"')) out.append(end - at, ' ');
      at = end - 1;
    } else {
      cells.add_text(row[at], is_quoted);
      const std::size_t end = state.next_to_matter(row, at + 1, delimiter);
      out += row.substr(at + 1, end - at - 1);
      at = end - 1;
    }
  }
  cells.end_cell();
}

}  // namespace twinfold::detail
