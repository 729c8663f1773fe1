// Plain one-thread readers that share no code with the library.
#pragma once
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace test {

struct reference_table {
  std::vector<std::vector<std::string>> rows;  ///< Up to the first bad one.
  std::uint64_t bare_rows = 0;
  std::optional<std::uint64_t> bad_line;
};

/// Every row must have `width` fields.
reference_table read_table(const std::string& text, char delimiter, bool quoting,
                           std::size_t width);

using tally = std::map<std::string, std::uint64_t>;

tally count_lines(const std::string& text);
tally count_words(const std::string& text);

/// A cell as RFC 4180 writes it, in quotes only where it needs them or is empty.
std::string csv_cell(const std::string& cell);

}  // namespace test
