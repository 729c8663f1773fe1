#pragma once
#include <functional>
#include <memory>
#include <optional>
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

/// Parts that give `add_rows` the first `limit` entries of an order with no repeats. The ranges
/// past those are never sorted.
table_parts first_rows(ordered_ranges ranges, std::optional<std::uint64_t> limit,
                       const auto& add_rows) {
  std::vector<std::size_t> sizes;
  for (std::uint64_t left = limit.value_or(~std::uint64_t{0});
       left != 0 && sizes.size() < ranges.size();)
    left -= sizes.emplace_back(std::min(left, ranges.entries_in(sizes.size())));
  return {sizes.size(), [ranges = std::move(ranges), sizes, add_rows](std::size_t part, auto& space,
                                                                      row_buffer& out) {
            add_rows(ranges.sorted(part, space).first(sizes[part]), out);
          }};
}

struct report_body {
  context ctx;
  std::shared_ptr<const void> query;  ///< Owns what the job views, which `groups` may yet call.
  group_set groups;                   ///< Owns the entries that `parts` reads.
  std::vector<output_column> columns;
  table_parts parts;
};

}  // namespace twinfold::detail
