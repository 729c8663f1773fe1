// The innermost loop of `group` on a core: it adds a column's numbers to the partials of their
// groups. All the column's folds share one pass, for which there is a loop for each set of folds.
#pragma once
#include <array>
#include <cstring>
#include <span>

#include "query/aggregates/all.hpp"

namespace twinfold::cpu {

/// By a fold's index in `any_fold`: its first word in a row of partials, or 0 if it has none.
using fold_words = std::array<std::uint32_t, std::variant_size_v<detail::any_fold>>;

/// A row for each group, which starts with its number of rows.
struct partial_table {
  detail::word* rows;
  std::size_t stride;
  fold_words firsts;
  bool counts_rows;
};

template <class Fold>
void store_partial(detail::word* place, typename Fold::partial value) {
  std::memcpy(place, &value, sizeof value);
}

/// Starts at `row`, and stops before a row that would overflow a partial. Returns where it stopped.
std::size_t update_partials(const partial_table& table, std::span<const std::uint32_t> ids,
                            const std::int64_t* units, std::size_t row);

}  // namespace twinfold::cpu
