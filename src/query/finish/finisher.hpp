// Turns groups into the cells of their aggregates, an aggregate at a time.
#pragma once
#include <span>
#include <vector>

#include "query/bind/group_query.hpp"
#include "query/finish/group_view.hpp"

namespace twinfold::detail {

/// Some rows of a result, before any rounding.
struct finished_groups {
  std::vector<bytes> keys;
  std::vector<std::vector<fixed_point>> cells;  ///< By aggregate, and then by group.
  cell_store texts;

  /// The entry that is one group's finished row, which lies in `space`.
  std::span<const word> write_row(std::size_t group, entry_format format, byte_buffer& space) const;
  /// The reverse, for rows of so many cells. Their keys must last.
  void read_rows(entry_list rows, entry_format format, std::size_t cell_count);
  /// Leaves no rows, and room for so many cells in each.
  void clear(std::size_t cell_count);
};

/// For one thread. What it returns lasts until its next call.
class finisher {
 public:
  /// As many as keep their cells in the cache.
  static constexpr std::size_t most_groups = 512;

  /// The cells of the `skipped` aggregates are missing.
  finisher(const group_query& query, entry_format format, std::span<const std::size_t> skipped = {})
      : query_(query), format_(format), skipped_(skipped) {}

  /// A group is its states and attachments, or else a finished row.
  finished_groups& finish(std::span<const entry_list> groups);
  finished_groups& finish_large(const group_set& entries, const run_scope& alone);
  /// The row that no rows come to, where there are no keys.
  finished_groups& finish_nothing();

 private:
  void start(std::size_t groups);
  bool skips(std::size_t aggregate);
  void finish_alone(const group_entries& entries);

  const group_query& query_;
  entry_format format_;
  std::span<const std::size_t> skipped_;
  finished_groups done_;
  finishing_scratch scratch_;
  std::vector<const word*> states_;  // Of each group, where it has just the usual one.
};

/// One aggregate of a group that is one state. Any thread may call it.
fixed_point finish_state(const group_query& query, std::size_t aggregate, const word* entry,
                         cell_store& texts);

}  // namespace twinfold::detail
