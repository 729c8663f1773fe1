#include "trees/train/cpu/binned_matrix.hpp"

#include <algorithm>
#include <bit>

namespace twinfold::trees {
namespace {

constexpr std::size_t tile_rows = 256;

/// Searches for several values side by side, since each step of one waits for the last.
void bin_values(const feature_bins& bins, const float* values, std::size_t stride,
                std::size_t count, std::uint8_t* out) {
  constexpr std::size_t together = 8;
  std::size_t i = 0;
  for (; i + together <= count; i += together) {
    float value[together];
    unsigned bin[together] = {};
    for (std::size_t j = 0; j < together; ++j) value[j] = values[(i + j) * stride];
#pragma GCC unroll 8
    for (unsigned step = most_bins / 2; step != 0; step /= 2)
      for (std::size_t j = 0; j < together; ++j) bin[j] = bins.narrow(value[j], bin[j], step);
    for (std::size_t j = 0; j < together; ++j) out[i + j] = bins.bin_of(value[j], bin[j]);
  }
  for (; i < count; ++i) out[i] = bins.bin_of(values[i * stride]);
}

}  // namespace

binned_matrix::binned_matrix(const workers& threads, matrix_view<const float> cells,
                             std::span<const feature_bins> bins)
    : rows_(cells.rows),
      features_(cells.width),
      columns_(rows_ * features_),
      blocks_(rows_ * detail::divide_up(features_, block_features) * block_features) {
  threads.for_each(detail::divide_up(rows_, tile_rows), [&](std::size_t tile, std::size_t) {
    const std::size_t first = tile * tile_rows;
    const std::size_t count = std::min(tile_rows, rows_ - first);
    for (std::size_t feature = 0; feature < features_; ++feature) {
      std::uint8_t* found = columns_.data() + feature * rows_ + first;
      bin_values(bins[feature], cells.data + first * features_ + feature, features_, count, found);
      const matrix_view<std::uint8_t> rows = block(feature / block_features);
      std::uint8_t* out = rows.data + first * rows.width + feature % block_features;
      for (std::size_t i = 0; i < count; ++i) out[i * rows.width] = found[i];
    }
  });
}

matrix_view<std::uint8_t> binned_matrix::block(std::size_t index) const {
  const std::size_t first = index * block_features;
  return {blocks_.data() + first * rows_, rows_,
          std::bit_ceil(std::min<std::size_t>(block_features, features_ - first))};
}

}  // namespace twinfold::trees
