#include "twinfold/jobs/group.hpp"

#include <utility>

#include "core/clock.hpp"
#include "core/context_state.hpp"
#include "io/opening/number_styles.hpp"
#include "jobs/best_of.hpp"
#include "jobs/group_keys.hpp"
#include "jobs/group_query.hpp"
#include "jobs/report_body.hpp"
#include "mapreduce/entries.hpp"

namespace twinfold {

using namespace detail;

namespace {

constexpr std::size_t prefetch_distance = 4;

struct row_maker {
  entry_format format;
  std::size_t key_columns;
  std::vector<aggregate_reader> aggregates;
  std::optional<unsigned> places;

  /// Calls `visit` with the entries of each group of a sorted range.
  void for_each_group(group_entries sorted, auto&& visit) const {
    for (std::size_t begin = 0, end = 1; begin < sorted.size(); begin = end++) {
      prefetch_line(sorted[std::min(begin + prefetch_distance, sorted.size() - 1)]);
      while (end < sorted.size() && same_group(sorted[begin], sorted[end], format, key_columns))
        ++end;
      visit(sorted.subspan(begin, end - begin));
    }
  }

  void add_row(group_entries group, row_buffer& out) const {
    if (key_columns != 0) {
      key_cells cells(group[0], format, key_columns);
      for (std::size_t i = 0; i < key_columns; ++i) out.add_text(cells.next());
    }
    for (const aggregate_reader& reader : aggregates) reader.add_cell(group, places, out);
    out.end_row();
  }
};

struct ranked_group {
  static constexpr std::size_t padding = sizeof(byte_vector) / sizeof(word);

  std::optional<decimal> value;                            // Missing ranks lowest.
  std::pair<std::size_t, std::size_t> key_order;           // The range, and the place in it.
  std::vector<word> entries = std::vector<word>(padding);  // End to end, before the padding.

  bool operator<(const ranked_group& other) const {
    return value != other.value ? value > other.value : key_order < other.key_order;
  }
};

table_parts all_rows(ordered_ranges ranges, const row_maker& rows) {
  const std::size_t count = ranges.size();
  return {count,
          [ranges = std::move(ranges), rows](std::size_t part, auto& space, row_buffer& out) {
            const group_entries sorted = ranges.sorted(part, space);
            rows.for_each_group(sorted, [&](group_entries group) { rows.add_row(group, out); });
          }};
}

table_parts listed_rows(std::vector<ranked_group> groups, const row_maker& rows) {
  return parts_of(std::move(groups), [rows](const ranked_group& group, row_buffer& out) {
    std::vector<const word*> entries;
    for_each_entry(std::span(group.entries).first(group.entries.size() - ranked_group::padding),
                   rows.format, [&](const word* entry) { entries.push_back(entry); });
    rows.add_row(entries, out);
  });
}

std::vector<ranked_group> top_groups(const ordered_ranges& ranges, const row_maker& rows,
                                     std::uint64_t limit, thread_pool& threads) {
  const auto search = [&](std::size_t range, first_items<ranked_group>& found) {
    ordered_ranges::workspace space;
    std::size_t place = 0;
    rows.for_each_group(ranges.sorted(range, space), [&](group_entries group) {
      ranked_group ranked{rows.aggregates[0].value(group), {range, place++}};
      for (const word* entry : group)
        ranked.entries.insert(ranked.entries.end() - ranked_group::padding, entry,
                              entry + rows.format.words(entry));
      found.offer(std::move(ranked));
    });
  };
  return best_of<ranked_group>(limit, threads, ranges.size(), search);
}

table_parts order_rows(const group_set& groups, const row_maker& rows, const group_options& options,
                       thread_pool& threads) {
  const std::optional<std::uint64_t> top = options.top;
  // Totals over no rows are still a row.
  if (groups.size == 0 && rows.key_columns == 0 && top != 0U)
    return listed_rows(std::vector<ranked_group>(1), rows);
  ordered_ranges ranges(
      groups, group_order(groups, rows.key_columns, join_markers(options.table.missing), threads),
      threads);
  return top ? listed_rows(top_groups(ranges, rows, *top, threads), rows)
             : all_rows(std::move(ranges), rows);
}

}  // namespace

report group(std::vector<source> sources, const group_options& options, const context& ctx) {
  group_query query = resolve_query(rows(std::move(sources), options.table), options);
  group_set groups = map_and_combine(query.job, query.rows, repeated_keys::allowed, ctx);

  const stopwatch ordering;
  table_parts parts = order_rows(
      groups, {groups.format, query.job.key_columns, std::move(query.aggregates), options.round},
      options, context_state::of(ctx).threads());
  groups.stats.phases.push_back(
      {.phase = "order", .seconds = ordering.seconds(), .groups = groups.size});
  return report(std::make_shared<const report_body>(
      report_body{ctx, std::move(groups), std::move(query.columns), std::move(parts)}));
}

}  // namespace twinfold
