// The loop that most of training's time goes to. A histogram of many columns overflows the
// first-level cache, so rows are gathered into a tile, and the tile is added four narrow
// columns at a time, whose 16 KiB stay there, or two wide ones. Meanwhile the next tile's rows are
// fetched from memory.
#pragma once
#include <array>
#include <cstdint>

#include "trees/train/cpu/row_lists.hpp"

namespace twinfold::trees {

/// Both sums in one register.
using packed_sums = std::int64_t __attribute__((vector_size(sizeof(sums)), may_alias));

struct row_source;

class accumulator {
 public:
  struct job {
    const binned_matrix& matrix;
    index_range columns;  ///< Within one block.
    const gradient* gradients;
    fixed_scale scale;
    bool is_sampled;  ///< Then many gradients are zero.
    sums* cells;      ///< From the first column's on.
  };

  /// Sets the cells to the sums over the rows that `node` has in the given shards.
  void build(const job& work, const row_lists& lists, std::int32_t node, index_range shards);

 private:
  static constexpr std::size_t tile_rows = 2048;
  /// The loops read a little past the rows that they use.
  static constexpr std::size_t slack = 32;

  template <class Bin>
  void build_from(matrix_view<Bin> block, const job& work, const row_lists& lists,
                  std::int32_t node, index_range shards);
  void gather(const job& work, row_source source);
  void drop_zeros();
  template <class Bin>
  void add_tile(const job& work, row_source source, bool is_first);

  std::size_t listed_ = 0;
  std::size_t size_ = 0;
  std::array<std::uint32_t, tile_rows + slack> next_rows_ = {};
  alignas(64) std::array<sums, tile_rows> terms_;
  alignas(64) std::array<std::array<std::uint8_t, block_bytes>, tile_rows + slack> bins_ = {};
};

}  // namespace twinfold::trees
