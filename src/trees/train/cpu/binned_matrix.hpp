// The narrow columns of a dense table are kept twice: by row, for histograms, and by column, for
// partitioning. The other cells are listed.
#pragma once
#include <cstdint>

#include "trees/train/backend.hpp"
#include "trees/train/cpu/workers.hpp"

namespace twinfold::trees {

class binned_matrix {
 public:
  binned_matrix(const workers& threads, const backend_setup& setup);

  const bin_layout& layout() const { return layout_; }
  const listed_cells& listed() const { return listed_; }

  /// Those before `listed().columns`.
  std::size_t byte_columns() const { return listed_.columns.begin; }
  const std::uint8_t* column(std::size_t index) const { return columns_.data() + index * rows_; }
  /// The rows of `block_columns` columns, or of the last few, which are padded to a power of two.
  matrix_view<std::uint8_t> block(std::size_t index) const;

 private:
  void bin_tile(matrix_view<const float> cells, index_range rows);

  const bin_layout& layout_;
  std::size_t rows_;
  listed_cells listed_;
  large_array<std::uint8_t> columns_;
  large_array<std::uint8_t> blocks_;
  large_array<std::uint32_t> wide_cells_;
};

}  // namespace twinfold::trees
