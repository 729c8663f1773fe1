// `--pivot`: the rows that differ only in the last key become one row, with their cells side by
// side.
#pragma once
#include "query/finish/finisher.hpp"
#include "query/finish/result_order.hpp"

namespace twinfold::detail {

class pivot {
 public:
  static constexpr std::size_t most_values = 1000;
  /// The rank of a row that is over all of the pivot's values. Its first cell is for `--top`.
  static constexpr word over_all_values = 1;

  /// Finds the key's values among the groups of all ranks. Throws usage_error for too many.
  pivot(const group_set& groups, const group_query& query, const result_order& order,
        const run_scope& scope);

  const std::vector<output_column>& columns() const { return columns_; }
  /// Of a spread row: one for each column that is no key, the one for `--top`, and its place.
  std::size_t cell_count() const { return columns_.size() - row_keys_ + 2; }

  /// Takes what `output_rows` has made.
  group_set spread(group_set rows, const run_scope& scope) const;

 private:
  std::string name_of(const std::string& cell) const;
  /// Adds nothing where `--having` has left the row no cell.
  void spread_row(entry_list rows, finished_groups& wide) const;

  const group_query& query_;
  std::size_t row_keys_;
  std::size_t outputs_;
  std::map<std::string, std::size_t, std::less<>> places_;  // By the key's cell.
  std::vector<output_column> columns_;
};

}  // namespace twinfold::detail
