// A sparse table is sorted and binned on the host, for either device.
#pragma once
#include <memory>
#include <vector>

#include "trees/data/sorted_column.hpp"
#include "trees/train/cpu/workers.hpp"
#include "twinfold/trees/sparse.hpp"

namespace twinfold::trees {

/// The keys of the values that are present, column by column.
class sparse_columns {
 public:
  /// `weights` has one for each row, or none.
  sparse_columns(workers threads, const sparse_matrix_view& cells,
                 std::span<const std::uint32_t> weights);

  /// The result reads this object's memory.
  std::unique_ptr<sorted_columns> sort(index_range features);

 private:
  workers threads_;
  std::vector<std::size_t> starts_;
  large_array<std::uint32_t> keys_;
  std::vector<std::uint32_t> weights_;  // Of each key, if there are any.
};

/// For `listed_cells`, with the same starts.
large_array<std::uint32_t> list_cells(const workers& threads, const sparse_matrix_view& cells,
                                      const bin_layout& layout);

}  // namespace twinfold::trees
