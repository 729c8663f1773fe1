#include "query/finish/group_rows.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "cluster/collectives.hpp"
#include "engine/spill/entry_writer.hpp"
#include "query/finish/key_order.hpp"
#include "query/shortlist.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t prefetch_distance = 4;

/// Calls `visit` with the entries of each group of a sorted range.
void for_each_group(group_entries sorted, group_format format, auto&& visit) {
  for (std::size_t begin = 0, end = 1; begin < sorted.size(); begin = end++) {
    prefetch_line(sorted[std::min(begin + prefetch_distance, sorted.size() - 1)]);
    while (end < sorted.size() && format.same_group(sorted[begin], sorted[end])) ++end;
    visit(sorted.subspan(begin, end - begin));
  }
}

/// Each text that is too long for its lanes has an entry, and only the best of those matter.
void drop_unpicked_texts(std::vector<const word*>& sorted, const row_maker& rows) {
  std::vector<const word*> kept;
  for_each_group(sorted, rows.format, [&](group_entries group) {
    std::vector<const word*> picked;
    picked.reserve(rows.picks.size());
    for (const pick_lanes lanes : rows.picks)
      picked.push_back(entry_with_pick(group, rows.format, lanes));
    std::ranges::copy_if(group, std::back_inserter(kept), [&](const word* entry) {
      return entry_format::tag(entry) != key_form::long_pick_tag ||
             std::ranges::find(picked, entry) != picked.end();
    });
  });
  sorted = std::move(kept);
}

entry_order order_by_cells(const group_order& by_key, const row_maker& rows) {
  return {.write_key = by_key, .drop_needless = [rows](std::vector<const word*>& sorted) {
            drop_unpicked_texts(sorted, rows);
          }};
}

bool each_entry_is_a_group(const group_set& groups, const run_scope& scope) {
  if (groups.combine_repeat) return false;
  std::atomic<bool> has_tags = false;
  visit_entries(groups, scope, [&](std::size_t /*worker_index*/) {
    return [&](const word* entry) {
      if (entry_format::tag(entry) != 0) has_tags = true;
      return !has_tags;
    };
  });
  return !is_true_of_any(scope.ranks(), has_tags);
}

/// An order by aggregates, which are known only for a whole group.
struct ranking {
  row_maker rows;
  std::vector<sort_column> columns;
  group_order by_key;

  void write_key(group_entries group, byte_buffer& key) const {
    const std::size_t key_columns = rows.format.key_columns;
    for (const sort_column sorted : columns) {
      append_sort_column(key, sorted, [&] {
        return sorted.column < key_columns
                   ? by_key.append_column(group[0], sorted.column, key)
                   : rows.aggregates[sorted.column - key_columns]->append_sortable(group, key);
      });
    }
    if (std::ranges::all_of(columns, [=](sort_column each) { return each.column >= key_columns; }))
      return by_key(group[0], key);
    for (std::size_t column = 0; column < key_columns; ++column)
      if (std::ranges::find(columns, column, &sort_column::column) == columns.end())
        by_key.append_column(group[0], column, key);
  }
};

/// Each group gets an entry whose key starts with its sort key, unless that is long. The group's
/// own entries follow, or stay where they are.
class group_ranker {
 public:
  struct value {
    const word* in_place;
    std::uint32_t words;
    std::uint32_t sort_key_size;
  };
  static constexpr entry_format format{words_of<value>};

  group_ranker(const ranking& order, std::optional<std::uint64_t> limit, entry_writer& out,
               const memory_budget& budget)
      : order_(order), out_(out), budget_(budget), best_(limit, budget) {}

  /// `stays` says that the group is one entry, which outlasts the ranking.
  void add(group_entries group, bool stays) {
    key_.clear();
    order_.write_key(group, key_);
    if (!best_.admits(key_.view())) return;
    if (budget_.is_long_entry(key_.size())) key_.clear();
    value found{stays ? group[0] : nullptr, 0, static_cast<std::uint32_t>(key_.size())};
    while (!stays && key_.size() % sizeof(word) != 0) key_.push_back(0);
    for (const word* entry : group) {
      const std::size_t words = order_.rows.format.entries.words(entry);
      found.words += static_cast<std::uint32_t>(words);
      if (!stays) key_.append({reinterpret_cast<const char*>(entry), words * sizeof(word)});
    }
    store_object(out_.add(format, key_.view()), found);
    out_.may_spill();
  }

  static void write_sort_key(const word* ranked, const ranking& order, byte_buffer& key) {
    if (const std::size_t size = value_of(ranked).sort_key_size; size != 0) [[likely]]
      return key.append({format.key(ranked).data(), size});
    std::vector<const word*> group;
    for_each_entry(entries_of(ranked), order.rows.format.entries,
                   [&](const word* entry) { group.push_back(entry); });
    order.write_key(group, key);
  }

  static std::span<const word> entries_of(const word* ranked) {
    const auto [in_place, words, sort_key_size] = value_of(ranked);
    const word* after_key = ranked + format.key_offset() + divide_up(sort_key_size, sizeof(word));
    return {in_place != nullptr ? in_place : after_key, words};
  }

 private:
  static value value_of(const word* ranked) {
    return load_object<value>(entry_format::value(ranked));
  }

  const ranking& order_;
  entry_writer& out_;
  const memory_budget& budget_;
  byte_buffer key_;
  shortlist best_;
};

group_set rank_groups(group_set groups, const ranking& order, std::optional<std::uint64_t> limit,
                      const run_scope& scope) {
  const entry_writers writers(scope);
  const auto ranker_for = [&](std::size_t worker_index) {
    return group_ranker(order, limit, writers[worker_index], scope.budget());
  };
  if (each_entry_is_a_group(groups, scope)) {
    const bool stay = scope.is_alone() && groups.is_in_memory();
    visit_entries(groups, scope, [&](std::size_t worker_index) {
      return [stay, ranker = ranker_for(worker_index)](const word* entry) mutable {
        ranker.add({&entry, 1}, stay);
        return true;
      };
    });
    group_set ranked = writers.join(group_ranker::format);
    if (stay) ranked.append({.format = {}, .memory = groups.memory});
    return ranked;
  }

  const ordered_ranges ranges(std::move(groups), order_by_cells(order.by_key, order.rows), scope);
  scope.share(ranges.own().size(), [&](std::size_t worker_index) {
    return [&, ranker = ranker_for(worker_index),
            space = ordered_ranges::workspace()](std::size_t task) mutable {
      for_each_group(ranges.sorted(ranges.own()[task], space), order.rows.format,
                     [&](group_entries group) { ranker.add(group, false); });
    };
  });
  return writers.join(group_ranker::format);
}

void add_ranked_rows(std::span<const word* const> sorted, const row_maker& rows, row_buffer& out) {
  std::vector<const word*> group;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    const auto ahead =
        group_ranker::entries_of(sorted[std::min(i + 2 * prefetch_distance, sorted.size() - 1)]);
    prefetch_entry(ahead.data(), ahead.size());
    group.clear();
    for_each_entry(group_ranker::entries_of(sorted[i]), rows.format.entries,
                   [&](const word* entry) { group.push_back(entry); });
    rows.add_row(group, out);
  }
}

}  // namespace

void row_maker::add_row(group_entries group, row_buffer& out) const {
  if (format.key_columns != 0) {
    key_cells cells = format.cells(group[0]);
    for (std::size_t i = 0; i < format.key_columns; ++i) out.add_text(cells.next());
  }
  for (const shared_reader& reader : aggregates) reader->add_cell(group, places, out);
  out.end_row();
}

table_parts group_rows(group_set groups, const row_maker& rows, const row_order& order,
                       const std::string& missing, const run_scope& scope) {
  if (order.limit == 0U) return {};
  // Totals over no rows are still a row.
  if (rows.format.key_columns == 0 && total_of(scope.ranks(), groups.size) == 0)
    return {{range_facts()}, [rows](std::size_t /*part*/, auto& /*space*/, row_buffer& out) {
              rows.add_row({}, out);
            }};
  const group_order by_key(groups, rows.format.key_columns, missing, scope);
  if (order.is_usual() || rows.format.key_columns == 0)
    return rows_in_order(std::move(groups), order_by_cells(by_key, rows), {}, scope,
                         [rows](group_entries sorted, row_buffer& out) {
                           for_each_group(sorted, rows.format,
                                          [&](group_entries group) { rows.add_row(group, out); });
                         });
  const ranking ranked{rows, order.columns, by_key};
  const auto write_key = [ranked](const word* entry, byte_buffer& key) {
    group_ranker::write_sort_key(entry, ranked, key);
  };
  return rows_in_order(
      rank_groups(std::move(groups), ranked, order.limit, scope), {write_key}, order.limit, scope,
      [rows](group_entries sorted, row_buffer& out) { add_ranked_rows(sorted, rows, out); });
}

}  // namespace twinfold::detail
