#pragma once
#include "segments/cpu/prefetch.hpp"
#include "twinfold/segments/detail/row_fold.hpp"

namespace twinfold::detail::segmented {

inline constexpr index_t rows_to_prefetch = 12;

/// A whole_row for the built-in folds, whose items may have indices and weights.
template <class Fold>
struct gathered_row : whole_row<Fold> {
  using item = typename Fold::item;
  static constexpr bool gathers = true;

  void add_gathered(const reduce_call<Fold>& call, index_t first, unsigned count) const {
    const row_source<item>& source = call.source;
    const std::size_t columns = this->width;
    for (index_t at = first; at < first + count; ++at) {
      if (source.has_indices() && at + rows_to_prefetch < static_cast<index_t>(call.values.rows))
        prefetch_row(call.values.data + source.row_of(at + rows_to_prefetch) * columns, columns);
      const item* row = call.values.data + source.row_of(at) * columns;
      if constexpr (takes_weights<Fold>) {
        if (source.weights != nullptr) {
          add_weighted(call.fold, source, row, source.weights + at * source.weights_per_item,
                       at == first);
          continue;
        }
      }
      this->add(call.fold, row, 1, at == first);
    }
  }

  void add_weighted(const Fold fold, const row_source<item>& source, const item* row,
                    const item* weights, bool afresh) const {
    const auto add_columns = [&, totals = this->sums](std::size_t begin, std::size_t end,
                                                      auto weight_of) {
      if (afresh)
        for (std::size_t i = begin; i < end; ++i) totals[i] = fold.product(row[i], weight_of(i));
      else
        for (std::size_t i = begin; i < end; ++i)
          totals[i] = fold.combine(totals[i], fold.product(row[i], weight_of(i)));
    };
    const std::size_t group = source.columns_per_weight;
    if (group == 1) return add_columns(0, this->width, [&](std::size_t i) { return weights[i]; });
    for (std::size_t begin = 0; begin < this->width; begin += group)
      add_columns(begin, begin + group, [weight = *weights++](std::size_t) { return weight; });
  }
};

}  // namespace twinfold::detail::segmented
