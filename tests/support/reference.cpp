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

  char next() {
    line_ += text_[at_] == '\n' ? 1 : 0;
    return text_[at_++];
  }

  bool take(const std::string& wanted) {
    if (text_.compare(at_, wanted.size(), wanted) != 0) return false;
    for (std::size_t i = 0; i < wanted.size(); ++i) next();
    return true;
  }

  bool take_line_end() {
    return at_end() || take("\n") || take("\r\n") || (at_ + 1 == text_.size() && take("\r"));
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

reference_table read_table(const std::string& text, char delimiter, bool quoting,
                           std::size_t width) {
  reference_table table;
  for (cursor input(text); !input.at_end();) {
    const std::uint64_t first_line = input.line();
    std::vector<std::string> cells;
    bool has_data = false;
    for (bool row_ended = false; !row_ended;) {
      std::string& cell = cells.emplace_back();
      const std::uint64_t line = input.line();
      const bool is_quoted = quoting && input.take("\"");
      if (is_quoted && !read_quoted(input, cell)) {
        table.bad_line = line;
        return table;
      }
      while (!(row_ended = input.take_line_end()) && !input.take({delimiter})) cell += input.next();
      has_data = has_data || is_quoted || !cell.empty();
    }
    if (!has_data) {
      table.bare_rows += cells.size() > 1 ? 1 : 0;
    } else if (cells.size() == width) {
      table.rows.push_back(cells);
    } else {
      table.bad_line = first_line;
      return table;
    }
  }
  return table;
}

tally count_lines(const std::string& text) {
  tally counts;
  std::istringstream input(text);
  for (std::string line; std::getline(input, line);) {
    if (line.ends_with('\r')) line.pop_back();
    ++counts[line];
  }
  return counts;
}

tally count_words(const std::string& text) {
  tally counts;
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
