#include "query/cpu/update_partials.hpp"

#include <utility>

namespace twinfold::cpu {

using namespace detail;

namespace {

constexpr std::size_t fold_kinds = std::variant_size_v<any_fold>;

/// Updates the folds from `Index` on that have a bit in `Folds`: all of them, or else none.
template <unsigned Folds, std::size_t Index = 0>
TWINFOLD_DETAIL_INLINE bool update_folds(word* partials, const fold_words& firsts,
                                         std::int64_t units) {
  if constexpr (Index == fold_kinds) {
    return true;
  } else if constexpr ((Folds >> Index & 1) == 0) {
    return update_folds<Folds, Index + 1>(partials, firsts, units);
  } else {
    using fold = typename std::variant_alternative_t<Index, any_fold>::fold;
    auto partial = copy_object<typename fold::partial>(partials + firsts[Index]);
    if (!fold::update(partial, units) || !update_folds<Folds, Index + 1>(partials, firsts, units))
        [[unlikely]]
      return false;
    store_partial<fold>(partials + firsts[Index], partial);
    return true;
  }
}

template <unsigned Folds, bool CountsRows>
std::size_t update_rows(const partial_table& table, std::span<const std::uint32_t> ids,
                        const std::int64_t* units, std::size_t row) {
  constexpr std::size_t rows_per_line = 8;
  // With a copy of the table, which no store in the loop can change.
  const auto update = [ own = table, ids, units ](std::size_t at) __attribute__((always_inline)) {
    word* const partials = own.rows + ids[at] * own.stride;
    if (!update_folds<Folds>(partials, own.firsts, units[at])) return false;
    if constexpr (CountsRows) ++*partials;
    return true;
  };
  for (; row + rows_per_line <= ids.size(); row += rows_per_line) {
    // The units may be a frame's own, and the next batch's then come in during this one.
    __builtin_prefetch(units + ids.size() + row, 0, 2);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < rows_per_line; ++i)
      if (!update(row + i)) return row + i;
  }
  while (row < ids.size() && update(row)) ++row;
  return row;
}

constexpr auto update_loops = []<unsigned... Bits>(std::integer_sequence<unsigned, Bits...>) {
  return std::array{&update_rows<Bits / 2, Bits % 2 != 0>...};
}
(std::make_integer_sequence<unsigned, 2U << fold_kinds>());

}  // namespace

std::size_t update_partials(const partial_table& table, std::span<const std::uint32_t> ids,
                            const std::int64_t* units, std::size_t row) {
  std::size_t bits = table.counts_rows ? 1 : 0;
  for (std::size_t i = 0; i < fold_kinds; ++i) bits |= table.firsts[i] != 0 ? 2U << i : 0;
  return update_loops[bits](table, ids, units, row);
}

}  // namespace twinfold::cpu
