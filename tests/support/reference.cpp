#include "support/reference.hpp"

#include <iomanip>
#include <sstream>

namespace test {
namespace {

class cursor {
 public:
  explicit cursor(const std::string& text) : text_(text) {}

  bool at_end() const { return at_ == text_.size(); }
  std::uint64_t line() const { return line_; }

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

  bool take_line_end() {
    return at_end() || take("\n") || take("\r\n") || take("\r\r\n") || take("\r");
  }

 private:
  const std::string& text_;
  std::size_t at_ = 0;
  std::uint64_t line_ = 1;
};

/// Reads up to the closing quote, and returns false where there is none.
bool read_quoted(cursor& input, std::string& cell) {
  while (!input.at_end()) {
    if (input.take("\"\""))
      cell += '"';
    else if (input.take("\""))
      return true;
    else
      cell += input.next();
  }
  return false;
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
    for (bool row_ended = false; !row_ended;) {
      std::string& cell = row.cells.emplace_back();
      const std::uint64_t line = input.line();
      const bool is_quoted = rules.quoting && input.take("\"");
      row.has_quotes = row.has_quotes || is_quoted;
      if (is_quoted && !read_quoted(input, cell)) {
        row.line = line;
        row.is_unclosed = true;
        return rows;
      }
      while (!(row_ended = input.take_line_end()) && !input.take({rules.delimiter}))
        cell += input.next();
      row.ends_in_delimiter = !is_quoted && cell.empty();
    }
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
