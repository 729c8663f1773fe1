// Histograms of a sparse table, whose cells are listed.
#pragma once
#include "trees/train/cpu/row_lists.hpp"

namespace twinfold::trees {

struct listed_job {
  const binned_matrix& matrix;
  index_range columns;
  const gradient* gradients;
  fixed_scale scale;
  sums* cells;  ///< From the first column's on.
};

/// Sets the cells to the sums over the rows that `node` has in `shards`, and returns those rows'
/// total. `complete_missing` must follow for each column.
sums add_listed_rows(const listed_job& work, const row_lists& lists, std::int32_t node,
                     index_range shards);

/// The absent cells are what the present ones leave of the total.
inline void complete_missing(const binned_column& column, sums total, sums* cells) {
  if (!column.has_missing) return;
  for (std::uint32_t bin = 0; bin < column.count; ++bin) total = total - cells[bin];
  cells[column.count] = total;
}

}  // namespace twinfold::trees
