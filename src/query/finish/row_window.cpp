#include "query/finish/row_window.hpp"

#include "cluster/collectives.hpp"
#include "query/finish/roll_up.hpp"

namespace twinfold::detail {

row_window::row_window(const ordered_ranges& ranges, row_order order,
                       std::span<const key_column> keys, std::size_t cell_count,
                       const run_scope& scope)
    : order_(std::move(order)), keys_(keys), cell_count_(cell_count) {
  std::uint64_t before = 0;
  for (std::size_t range = 0; range < ranges.facts().size(); ++range) {
    const range_facts& facts = ranges.facts()[range];
    const bool is_before = before + facts.size.entries <= order_.offset;
    const bool is_after = before >= order_.offset &&
                          before - order_.offset >= order_.limit.value_or(~std::uint64_t{0});
    if (order_.per != 0 || !(is_before || is_after)) parts_.push_back({range, before, facts});
    before += facts.size.entries;
  }
  if (order_.per != 0) count_partitions(ranges, scope);
}

std::optional<std::string> row_window::partition_of(const word* row) const {
  const bytes key = group_key_of(row, {});
  if (row_place::in(finished_row::cells_after(key)[cell_count_ - 1]).level != keys_.size())
    return std::nullopt;
  std::string cells;
  for (const sort_column& each : std::span(order_.columns).first(order_.per))
    cells += std::string_view(cells_of_key(key, each.column, each.column + 1, keys_));
  return cells;
}

// A partition may run through many ranges, so each says how it starts and ends.
void row_window::count_partitions(const ordered_ranges& ranges, const run_scope& scope) {
  struct range_ends {
    std::size_t range = 0;
    std::string first;
    std::string last;
    std::uint64_t last_rows = 0;
  };
  std::vector<std::string> own(ranges.own().size());
  scope.share(own.size(), [&](std::size_t /*worker_index*/) {
    return [&, space = ordered_ranges::workspace()](std::size_t task) mutable {
      range_ends ends;
      for (const word* row : ranges.sorted(ranges.own()[task], space)) {
        const std::optional<std::string> partition = partition_of(row);
        if (!partition) continue;
        if (ends.last_rows == 0) ends.first = *partition;
        ends.last_rows =
            (std::exchange(ends.last, *partition) == *partition ? ends.last_rows : 0) + 1;
      }
      own[task] = packed(ranges.own()[task], ends.first, ends.last, ends.last_rows);
    };
  });
  std::vector<range_ends> all(parts_.size());
  for (const std::string& told : gather_lists(scope.ranks(), own)) {
    range_ends ends;
    unpacker{told}(ends.range, ends.first, ends.last, ends.last_rows);
    all[ends.range] = ends;
  }
  for (range_ends open; part & each : parts_) {
    const range_ends& ends = all[each.range];
    each.rows_before = ends.first == open.last ? open.last_rows : 0;
    if (ends.last_rows == 0) continue;
    open = ends;
    if (ends.first == ends.last) open.last_rows += each.rows_before;
  }
}

void row_window::select(const part& own, entry_list sorted, std::vector<const word*>& kept) const {
  kept.clear();
  std::uint64_t before = own.rows_before;
  std::optional<std::string> open;
  for (const word* row : sorted) {
    if (order_.per != 0) {
      std::optional<std::string> partition = partition_of(row);
      if (!partition) {
        kept.push_back(row);
        continue;
      }
      if (open && open != partition) before = 0;
      open = std::move(partition);
    }
    if (before >= order_.offset &&
        before - order_.offset < order_.limit.value_or(~std::uint64_t{0}))
      kept.push_back(row);
    ++before;
  }
}

}  // namespace twinfold::detail
