#pragma once
#include <vector>

#include "engine/group_set.hpp"
#include "engine/sort/entry_order.hpp"
#include "query/bind/group_query.hpp"
#include "query/finish/order_encoder.hpp"

namespace twinfold::detail {

/// Owns what an `order_encoder` views.
class result_order {
 public:
  /// `has_words` says for each key whether one of its cells is neither a number nor missing.
  result_order(const group_query& query, const std::vector<std::int64_t>& has_words)
      : query_(query) {
    for (std::size_t i = 0; i < query.keys().size(); ++i)
      keys_.push_back(!query.keys()[i].is_text ? key_ordering::typed
                      : has_words[i] != 0      ? key_ordering::by_bytes
                                               : key_ordering::by_numbers);
    sort_by(query.order(), query.shape().columns);
  }
  /// Finds that out from the groups of all ranks.
  result_order(const group_query& query, const group_set& groups, const run_scope& scope);

  /// For a result with other columns than the query's shape has. A column past them is no count.
  void sort_by(const row_order& order, const std::vector<output_column>& columns) {
    shown_keys_ = static_cast<std::size_t>(std::ranges::count_if(columns, &output_column::is_key));
    terms_.clear();
    for (const auto [column, descending] : order.columns)
      terms_.push_back({static_cast<std::uint32_t>(column), descending,
                        column < columns.size() && columns[column].role == column_role::count &&
                            !query_.shape().has_pivot});
  }

  order_encoder by_keys() const { return {keys_, {}, query_.rules().missing_markers}; }
  order_encoder as_asked() const {
    return {{keys_.data(), shown_keys_}, terms_, query_.rules().missing_markers};
  }
  /// For a group key that starts with the cell of just that one.
  order_encoder by_key(std::size_t index) const {
    return {{&keys_[index], 1}, {}, query_.rules().missing_markers};
  }

  /// The order in which the entries of each group meet. This must last, as must `skipped`, which is
  /// as for a `finisher`.
  entry_order of_groups(entry_format format, std::span<const std::size_t> skipped = {}) const;

 private:
  const group_query& query_;
  std::vector<key_ordering> keys_;
  std::size_t shown_keys_ = 0;
  std::vector<sort_term> terms_;
};

}  // namespace twinfold::detail
