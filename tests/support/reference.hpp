// Plain one-thread readers that share no code with the library.
#pragma once
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace test {

struct reference_rules {
  char delimiter = ',';
  bool quoting = true;
  std::string comment = {};
  bool has_backslashes = false;
  bool is_padded = false;
  bool doubts_backslashes = false;
};

struct reference_row {
  std::uint64_t line;  ///< From 1. For a quote at fault, the line of that.
  std::vector<std::string> cells;
  std::string written = {};
  bool has_quotes = false;
  bool ends_in_delimiter = false;
  bool is_misquoted = false;  ///< Only the last row can be.
};

/// All rows but comments, empty ones too.
std::vector<reference_row> read_rows(const std::string& text, const reference_rules& rules);

using value_counts = std::map<std::string, std::uint64_t>;

value_counts count_lines(const std::string& text);
value_counts count_words(const std::string& text);

/// A cell as RFC 4180 writes it, in quotes only where it needs them or is empty.
std::string csv_cell(const std::string& cell);

}  // namespace test
