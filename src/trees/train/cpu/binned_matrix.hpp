// A dense table's bins are kept twice: by row, for histograms, and by column, for partitioning.
// A sparse table's cells are listed.
#pragma once
#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>

#include "trees/train/backend.hpp"
#include "trees/train/cpu/workers.hpp"

namespace twinfold::trees {

/// Of one row in a block of columns.
inline constexpr std::size_t block_bytes = block_columns;

/// The columns whose bins are of one type. They keep their numbers in the layout.
template <class Bin>
class dense_bins {
 public:
  static constexpr std::size_t per_block = block_bytes / sizeof(Bin);

  dense_bins(std::size_t rows, index_range columns)
      : rows_(rows),
        columns_(columns),
        by_column_(rows * columns.size()),
        by_row_(rows * detail::divide_up(columns.size(), per_block) * per_block) {}

  index_range columns() const { return columns_; }
  Bin* column(std::size_t index) const {
    return by_column_.data() + (index - columns_.begin) * rows_;
  }
  /// The rows of a block, from the column at `index` on. `width` is their stride, which in the last
  /// block is the next power of two.
  matrix_view<Bin> block_from(std::size_t index) const {
    const std::size_t within = (index - columns_.begin) % per_block;
    const std::size_t first = index - within;
    return {by_row_.data() + (first - columns_.begin) * rows_ + within, rows_,
            std::bit_ceil(std::min(per_block, columns_.end - first))};
  }

  void set(std::size_t index, std::size_t first_row, std::span<const std::uint16_t> bins) const {
    const matrix_view<Bin> block = block_from(index);
    Bin* own = column(index) + first_row;
    for (std::size_t i = 0; i < bins.size(); ++i) own[i] = static_cast<Bin>(bins[i]);
    for (std::size_t i = 0; i < bins.size(); ++i)
      block.data[(first_row + i) * block.width] = static_cast<Bin>(bins[i]);
  }

 private:
  std::size_t rows_;
  index_range columns_;
  large_array<Bin> by_column_;
  large_array<Bin> by_row_;
};

class binned_matrix {
 public:
  binned_matrix(const workers& threads, const backend_setup& setup);

  const bin_layout& layout() const { return layout_; }
  bool is_sparse() const { return listed_.is_sparse(); }
  const listed_cells& listed() const { return listed_; }
  /// Both have no columns where the table is sparse.
  const dense_bins<std::uint8_t>& narrow() const { return narrow_; }
  const dense_bins<std::uint16_t>& wide() const { return wide_; }
  bool is_narrow(std::size_t index) const { return index < narrow_.columns().end; }

 private:
  void bin_tile(matrix_view<const float> cells, index_range rows) const;

  const bin_layout& layout_;
  listed_cells listed_;
  dense_bins<std::uint8_t> narrow_;
  dense_bins<std::uint16_t> wide_;
};

}  // namespace twinfold::trees
