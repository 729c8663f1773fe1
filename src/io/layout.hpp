#pragma once
#include <cstddef>
#include <cstdint>
#include <vector>

#include "twinfold/core/host_device.hpp"

namespace twinfold::detail {

inline constexpr std::size_t longest_record = std::size_t{256} << 20;
inline constexpr std::size_t most_columns = 100'000;

enum class record_kind : std::uint8_t { lines, words, rows, items };

TWINFOLD_HOST_DEVICE constexpr bool is_white_space(char byte) {
  return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

struct dialect {
  char delimiter = '\n';
  bool quoting = false;

  bool operator==(const dialect&) const = default;
};

/// One column that the job sees.
struct selected_column {
  std::uint32_t field = 0;  ///< Its place in the file's rows.
  /// The first selected column with this field. Quoting is undone in place, and so only once.
  std::uint32_t first_use = 0;

  bool operator==(const selected_column&) const = default;
};

/// All that a scanner needs to know of a source. The defaults read lines: rows of one field.
struct record_layout {
  record_kind kind = record_kind::lines;
  detail::dialect dialect = {};
  std::uint32_t field_count = 1;
  std::vector<selected_column> selected = std::vector<selected_column>(1);
  std::uint32_t number_count = 0;  ///< The last of the selected columns are read as numbers.
  std::size_t item_size = 1;

  bool operator==(const record_layout&) const = default;
};

}  // namespace twinfold::detail
