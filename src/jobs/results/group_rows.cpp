#include "jobs/results/group_rows.hpp"

#include <atomic>
#include <queue>
#include <utility>

#include "jobs/results/entry_writer.hpp"
#include "jobs/results/key_order.hpp"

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

table_parts rows_by_key(ordered_ranges ranges, const row_maker& rows) {
  const std::size_t count = ranges.size();
  return {count,
          [ranges = std::move(ranges), rows](std::size_t part, auto& space, row_buffer& out) {
            for_each_group(ranges.sorted(part, space), rows.format,
                           [&](group_entries group) { rows.add_row(group, out); });
          }};
}

bool each_entry_is_a_group(const group_set& groups, thread_pool& threads) {
  if (groups.combine_repeat) return false;
  std::atomic<bool> has_tags = false;
  const auto shares = share_out(groups, threads);
  threads.for_each(shares.size(), [&](std::size_t share) {
    std::uint32_t tags = 0;
    for (const auto block : shares[share])
      for_each_entry(block, groups.format,
                     [&](const word* entry) { tags |= entry_format::tag(entry); });
    if (tags != 0) has_tags = true;
  });
  return !has_tags;
}

/// For an order by aggregates, which are known only for a whole group. Each group gets an entry
/// whose key is its sort key, and whose value says where its own entries lie.
class group_ranker {
 public:
  static constexpr entry_format format{words_of<std::span<const word>>};

  group_ranker(const row_maker& rows, const row_order& order, const group_order& by_key,
               entry_writer& out)
      : rows_(rows), order_(order), by_key_(by_key), out_(out) {}

  /// For an entry that stays where it is.
  void add_in_place(const word* entry) {
    if (write_key({&entry, 1})) add({entry, rows_.format.entries.words(entry)});
  }

  void add_copy(group_entries group) {
    if (!write_key(group)) return;
    std::size_t words = 0;
    for (const word* entry : group) words += rows_.format.entries.words(entry);
    word* const copy = out_.attachments().take(words);
    for (word* next = copy; const word* entry : group)
      next = std::copy_n(entry, rows_.format.entries.words(entry), next);
    add({copy, words});
  }

  static std::span<const word> entries_of(const word* ranked) {
    return load_object<std::span<const word>>(entry_format::value(ranked));
  }

 private:
  static constexpr std::uint64_t longest_shortlist = 10'000;

  /// Returns false where this thread alone has seen enough groups that come sooner.
  bool write_key(group_entries group) {
    key_.clear();
    const std::size_t key_columns = rows_.format.key_columns;
    for (const sort_column sorted : order_.columns) {
      append_sort_column(key_, sorted, [&] {
        return sorted.column < key_columns
                   ? by_key_.append_column(group[0], sorted.column, key_)
                   : rows_.aggregates[sorted.column - key_columns]->append_sortable(group, key_);
      });
    }
    by_key_(group[0], key_);

    const std::uint64_t limit = order_.limit.value_or(~std::uint64_t{0});
    if (limit > longest_shortlist) return true;
    if (shortlist_.size() == limit && key_.view() > shortlist_.top()) return false;
    shortlist_.emplace(key_.view());
    if (shortlist_.size() > limit) shortlist_.pop();
    return true;
  }

  void add(std::span<const word> entries) { store_object(out_.add(format, key_.view()), entries); }

  const row_maker& rows_;
  const row_order& order_;
  const group_order& by_key_;
  entry_writer& out_;
  byte_buffer key_;
  std::priority_queue<std::string> shortlist_;
};

group_set rank_groups(const group_set& groups, const row_maker& rows, const row_order& order,
                      const group_order& by_key, thread_pool& threads) {
  std::vector<entry_writer> writers(threads.size());
  const auto ranker_for = [&](std::size_t seat) {
    return group_ranker(rows, order, by_key, writers[seat]);
  };
  if (each_entry_is_a_group(groups, threads)) {
    const auto shares = share_out(groups, threads);
    share_tasks(shares.size(), threads, [&](std::size_t seat) {
      return [&, ranker = ranker_for(seat)](std::size_t share) mutable {
        for (const auto block : shares[share])
          for_each_entry(block, groups.format,
                         [&](const word* entry) { ranker.add_in_place(entry); });
      };
    });
  } else {
    const ordered_ranges ranges(groups, by_key, threads);
    share_tasks(ranges.size(), threads, [&](std::size_t seat) {
      return [&, ranker = ranker_for(seat),
              space = ordered_ranges::workspace()](std::size_t range) mutable {
        for_each_group(ranges.sorted(range, space), rows.format,
                       [&](group_entries group) { ranker.add_copy(group); });
      };
    });
  }
  return entry_writer::join(std::move(writers), group_ranker::format);
}

table_parts ranked_rows(const group_set& ranked, const row_maker& rows,
                        std::optional<std::uint64_t> limit, thread_pool& threads) {
  const auto own_key = [](const word* entry, byte_buffer& key) {
    key.append(group_ranker::format.key(entry));
  };
  const auto add_rows = [rows](std::span<const word* const> sorted, row_buffer& out) {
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
  };
  return first_rows(ordered_ranges(ranked, own_key, threads), limit, add_rows);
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

table_parts group_rows(const group_set& groups, const row_maker& rows, const row_order& order,
                       const std::string& missing, thread_pool& threads) {
  if (order.limit == 0U) return {};
  if (groups.size == 0 && rows.format.key_columns == 0)  // Totals over no rows are still a row.
    return {1, [rows](std::size_t /*part*/, auto& /*space*/, row_buffer& out) {
              rows.add_row({}, out);
            }};
  const group_order by_key(groups, rows.format.key_columns, missing, threads);
  if (order.is_usual() || rows.format.key_columns == 0)
    return rows_by_key(ordered_ranges(groups, by_key, threads), rows);
  return ranked_rows(rank_groups(groups, rows, order, by_key, threads), rows, order.limit, threads);
}

}  // namespace twinfold::detail
