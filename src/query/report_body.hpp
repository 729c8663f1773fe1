#pragma once
#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "engine/sort/ordered_ranges.hpp"
#include "formats/table_writer.hpp"

namespace twinfold::detail {

/// A table's rows, in parts that any thread of their owner can format.
struct table_parts {
  std::vector<range_facts> facts;
  std::function<void(std::size_t part, ordered_ranges::workspace&, row_buffer&)> format;
};

/// Parts that give `add_rows` the first `limit` entries of an order, which must then have no
/// repeats. The ranges past those are never sorted.
table_parts rows_in_order(group_set groups, entry_order order, std::optional<std::uint64_t> limit,
                          const run_scope& scope, const auto& add_rows) {
  const auto ranges = std::make_shared<const ordered_ranges>(
      std::move(groups), std::move(order), scope,
      range_options{.owners = range_owners::in_turn_for_writing});
  std::vector<range_facts> facts;
  for (std::uint64_t left = limit.value_or(~std::uint64_t{0}); range_facts each : ranges->facts()) {
    if (left == 0) break;
    left -= each.size.entries = std::min(left, each.size.entries);
    facts.push_back(each);
  }
  return {facts, [ranges, facts, add_rows](std::size_t part, auto& space, row_buffer& out) {
            const auto sorted = ranges->sorted(part, space);
            add_rows(sorted.first(std::min(sorted.size(), facts[part].size.entries)), out);
          }};
}

struct report_body {
  run_scope scope;
  std::shared_ptr<const void> query;  ///< Owns what the job views, which `parts` may yet call.
  statistics stats;
  std::vector<output_column> columns;
  table_parts parts;
};

}  // namespace twinfold::detail
