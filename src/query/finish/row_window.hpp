// Which of the sorted rows `--offset`, `--limit` and `--per` keep.
#pragma once
#include "engine/sort/ordered_ranges.hpp"
#include "query/bind/group_query.hpp"
#include "query/entries.hpp"

namespace twinfold::detail {

class row_window {
 public:
  /// Of one range that has some rows to keep.
  struct part {
    std::size_t range;
    /// The rows of earlier ranges that count towards the limit of its first.
    std::uint64_t rows_before;
    range_facts facts;
  };

  /// Each row has `cell_count` cells, of which its place is the last. `keys` must last.
  row_window(const ordered_ranges& ranges, row_order order, std::span<const key_column> keys,
             std::size_t cell_count, const run_scope& scope);

  const std::vector<part>& parts() const { return parts_; }
  /// `sorted` are the rows of that part's range.
  void select(const part& own, entry_list sorted, std::vector<const word*>& kept) const;

 private:
  /// The cells of its `--per` keys. Nothing for a subtotal, which is not counted.
  std::optional<std::string> partition_of(const word* row) const;
  void count_partitions(const ordered_ranges& ranges, const run_scope& scope);

  row_order order_;
  std::span<const key_column> keys_;
  std::size_t cell_count_;
  std::vector<part> parts_;
};

}  // namespace twinfold::detail
