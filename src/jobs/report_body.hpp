#pragma once
#include <functional>
#include <vector>

#include "io/table_writer.hpp"
#include "mapreduce/ordered_ranges.hpp"

namespace twinfold::detail {

/// A table's rows, in parts that any thread can format.
struct table_parts {
  std::size_t count = 0;
  std::function<void(std::size_t part, ordered_ranges::workspace&, row_buffer&)> format;
};

/// Parts that give each of `rows` to `add_row`, in order.
template <class Row>
table_parts parts_of(std::vector<Row> rows, auto add_row) {
  constexpr std::size_t rows_per_part = 4096;
  const std::size_t count = divide_up(rows.size(), rows_per_part);
  return {count, [rows = std::move(rows), add_row](std::size_t part, auto&, row_buffer& out) {
            const std::size_t end = std::min(rows.size(), (part + 1) * rows_per_part);
            for (std::size_t i = part * rows_per_part; i < end; ++i) add_row(rows[i], out);
          }};
}

struct report_body {
  context ctx;
  group_set groups;  ///< Owns the entries that `parts` reads.
  std::vector<output_column> columns;
  table_parts parts;
};

}  // namespace twinfold::detail
