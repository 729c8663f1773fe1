#pragma once
#include <vector>

#include "query/bind/group_query.hpp"
#include "query/finish/order_encoder.hpp"

namespace twinfold::detail {

/// Owns what an `order_encoder` views.
class result_order {
 public:
  /// `has_words` says for each key whether one of its cells is neither a number nor missing.
  result_order(const group_query& query, const std::vector<std::int64_t>& has_words)
      : markers_(query.rules().missing_markers) {
    for (std::size_t i = 0; i < query.keys().size(); ++i)
      keys_.push_back(!query.keys()[i].is_text ? key_ordering::typed
                      : has_words[i] != 0      ? key_ordering::by_bytes
                                               : key_ordering::by_numbers);
    for (const auto [column, descending] : query.order().columns)
      terms_.push_back({static_cast<std::uint32_t>(column), descending,
                        query.columns()[column].role == column_role::count});
  }

  order_encoder by_keys() const { return {keys_, {}, markers_}; }
  order_encoder as_asked() const { return {keys_, terms_, markers_}; }

 private:
  std::vector<key_ordering> keys_;
  std::vector<sort_term> terms_;
  side_data<char> markers_;
};

}  // namespace twinfold::detail
