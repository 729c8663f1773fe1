// The bins are kept twice: by row, for histograms, and by column, for partitioning.
#pragma once
#include <cstdint>
#include <span>

#include "trees/data/bins.hpp"
#include "trees/train/cpu/workers.hpp"
#include "twinfold/core/view.hpp"

namespace twinfold::trees {

class binned_matrix {
 public:
  binned_matrix(const workers& threads, matrix_view<const float> cells,
                std::span<const feature_bins> bins);

  const std::uint8_t* column(std::size_t feature) const {
    return columns_.data() + feature * rows_;
  }

  /// The rows of `block_features` features, or of the last few, which are padded to a power of two.
  matrix_view<std::uint8_t> block(std::size_t index) const;

 private:
  std::size_t rows_;
  std::size_t features_;
  large_array<std::uint8_t> columns_;
  large_array<std::uint8_t> blocks_;
};

}  // namespace twinfold::trees
