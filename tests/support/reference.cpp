#include "support/reference.hpp"

#include <iomanip>
#include <optional>
#include <sstream>

namespace test {
namespace {

class cursor {
 public:
  explicit cursor(const std::string& text) : text_(text) {}

  bool at_end() const { return at_ == text_.size(); }
  std::uint64_t line() const { return line_; }
  std::size_t offset() const { return at_; }
  bool sees_line_end() const { return at_end() || sees("\n") || sees("\r"); }

  bool sees(const std::string& wanted) const {
    return text_.compare(at_, wanted.size(), wanted) == 0;
  }

  char next() {
    const bool is_bare = text_[at_] == '\r' && !sees("\r\n") && !sees("\r\r\n");
    line_ += text_[at_] == '\n' || is_bare ? 1 : 0;
    return text_[at_++];
  }

  bool take(const std::string& wanted) {
    if (!sees(wanted)) return false;
    for (std::size_t i = 0; i < wanted.size(); ++i) next();
    return true;
  }

  bool take_padded_quote() {
    const std::size_t quote = text_.find_first_not_of(' ', at_);
    return quote != std::string::npos && take(std::string(quote - at_, ' ') + '"');
  }

  /// Adds the byte that a backslash escapes, where that is one of `escaped`.
  bool take_escape(const std::string& escaped, std::string& cell) {
    for (const char byte : escaped) {
      if (!take({'\\', byte})) continue;
      cell += byte == '0' ? '\0' : byte;
      return true;
    }
    return false;
  }

  bool take_line_end() {
    return at_end() || take("\n") || take("\r\n") || take("\r\r\n") || take("\r");
  }

 private:
  const std::string& text_;
  std::size_t at_ = 0;
  std::uint64_t line_ = 1;
};

/// Reads up to the closing quote, and returns false where there is none.
bool read_quoted(cursor& input, const std::string& escaped, std::string& cell) {
  while (!input.at_end()) {
    if (input.take("\"\""))
      cell += '"';
    else if (input.take("\""))
      return true;
    else if (escaped.empty() || !input.take_escape(escaped + '\r', cell))
      cell += input.next();
  }
  return false;
}

enum class quote_fault { none, unclosed, closed_early };

quote_fault read_cell(cursor& input, const reference_rules& rules, reference_row& row) {
  const std::string escaped = rules.has_backslashes ? std::string("\"\\\n0") + rules.delimiter : "";
  std::string& cell = row.cells.emplace_back();
  const bool is_quoted =
      rules.quoting && (rules.is_padded ? input.take_padded_quote() : input.take("\""));
  if (is_quoted && !read_quoted(input, escaped, cell)) return quote_fault::unclosed;
  std::string bare;
  while (!input.sees_line_end() && !input.sees({rules.delimiter}))
    if (!input.take_escape(escaped, bare)) bare += input.next();

  // Text that needs quotes after its escapes are undone joins the quoted text.
  const bool needs_quotes =
      rules.has_backslashes &&
      (bare.starts_with('"') || bare.find_first_of({'\n', rules.delimiter}) != std::string::npos);
  const bool is_suspect = cell.find_first_of("\r\n") != std::string::npos ||
                          (rules.doubts_backslashes && cell.ends_with('\\'));
  if (is_suspect && !needs_quotes && bare.find_first_not_of(" \t\x1A") != std::string::npos)
    return quote_fault::closed_early;
  if (!is_quoted || !rules.is_padded || bare.find_first_not_of(' ') != std::string::npos)
    cell += bare;
  row.has_quotes = row.has_quotes || is_quoted || needs_quotes;
  row.ends_in_delimiter = !is_quoted && cell.empty();
  return quote_fault::none;
}

}  // namespace

std::vector<reference_row> read_rows(const std::string& text, const reference_rules& rules) {
  std::vector<reference_row> rows;
  for (cursor input(text); !input.at_end();) {
    if (!rules.comment.empty() && input.sees(rules.comment)) {
      while (!input.take_line_end()) input.next();
      continue;
    }
    reference_row& row = rows.emplace_back(reference_row{input.line(), {}});
    const std::size_t start = input.offset();
    std::optional<std::uint64_t> first_fault;
    do {
      const std::uint64_t line = input.line();
      const quote_fault fault = read_cell(input, rules, row);
      // A quote that is never closed is met before any other fault of its row.
      if (fault == quote_fault::unclosed || (fault == quote_fault::closed_early && !first_fault))
        first_fault = line;
    } while (!input.sees_line_end() && input.take({rules.delimiter}));
    row.written = text.substr(start, input.offset() - start);
    input.take_line_end();
    if (!first_fault) continue;
    row.line = *first_fault;
    row.is_misquoted = true;
    break;
  }
  return rows;
}

value_counts count_lines(const std::string& text) {
  value_counts counts;
  for (const reference_row& row : read_rows(text, {'\n', false})) ++counts[row.cells[0]];
  return counts;
}

value_counts count_words(const std::string& text) {
  value_counts counts;
  std::istringstream input(text);
  for (std::string word; input >> word;) ++counts[word];
  return counts;
}

std::string csv_cell(const std::string& cell) {
  if (!cell.empty() && cell.find_first_of(",\"\r\n") == std::string::npos) return cell;
  std::ostringstream quoted;
  quoted << std::quoted(cell, '"', '"');
  return quoted.str();
}

}  // namespace test
