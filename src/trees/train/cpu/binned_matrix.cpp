#include "trees/train/cpu/binned_matrix.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace twinfold::trees {
namespace {

constexpr std::size_t tile_rows = 256;

/// Searches for several values side by side, since each step of one waits for the last.
void bin_values(const binned_column column, const float* edges, const float* values,
                std::size_t stride, std::size_t count, std::uint16_t* out) {
  constexpr std::size_t together = 8;
  std::size_t i = 0;
  for (; i + together <= count; i += together) {
    float value[together];
    unsigned bin[together] = {};
    for (std::size_t j = 0; j < together; ++j) value[j] = values[(i + j) * stride];
    for (unsigned left = column.count; left > 1; left -= left / 2)
      for (std::size_t j = 0; j < together; ++j)
        bin[j] += static_cast<unsigned>(value[j] >= edges[bin[j] + left / 2]) * (left / 2);
    for (std::size_t j = 0; j < together; ++j)
      out[i + j] = static_cast<std::uint16_t>(column.bin_of(value[j], edges, bin[j]));
  }
  for (; i < count; ++i)
    out[i] = static_cast<std::uint16_t>(column.bin_of(values[i * stride], edges));
}

}  // namespace

binned_matrix::binned_matrix(const workers& threads, const backend_setup& setup)
    : layout_(setup.layout), rows_(setup.rows.targets.size()), listed_(setup.sparse) {
  if (listed_.is_sparse()) return;
  const index_range wide{layout_.first_wide, layout_.columns.size()};
  wide_cells_ = large_array<std::uint32_t>(rows_ * wide.size());
  listed_ = {wide_cells_.data(), nullptr, wide};
  columns_ = large_array<std::uint8_t>(rows_ * byte_columns());
  blocks_ = large_array<std::uint8_t>(
      rows_ * detail::divide_up(byte_columns(), block_columns) * block_columns + block_columns);
  threads.for_each(detail::divide_up(rows_, tile_rows), [&](std::size_t tile, std::size_t) {
    bin_tile(setup.rows.features, {tile * tile_rows, std::min(rows_, (tile + 1) * tile_rows)});
  });
}

void binned_matrix::bin_tile(matrix_view<const float> cells, index_range rows) {
  const std::size_t count = rows.size();
  std::array<std::uint16_t, tile_rows> bins;
  const auto scatter = [&](auto* out, std::size_t stride, std::uint32_t first) {
    for (std::size_t i = 0; i < count; ++i)
      out[i * stride] = static_cast<std::decay_t<decltype(*out)>>(first + bins[i]);
  };
  for (std::size_t index = 0; index < layout_.columns.size(); ++index) {
    const binned_column& each = layout_.columns[index];
    bin_values(each, &layout_.edges[each.first_cell],
               cells.data + rows.begin * cells.width + each.feature, cells.width, count,
               bins.data());
    if (index < byte_columns()) {
      const matrix_view<std::uint8_t> by_row = block(index / block_columns);
      scatter(columns_.data() + index * rows_ + rows.begin, 1, 0);
      scatter(by_row.data + rows.begin * by_row.width + index % block_columns, by_row.width, 0);
    } else {
      const std::size_t stride = listed_.columns.size();
      scatter(wide_cells_.data() + rows.begin * stride + index - byte_columns(), stride,
              each.first_cell);
    }
  }
}

matrix_view<std::uint8_t> binned_matrix::block(std::size_t index) const {
  const std::size_t first = index * block_columns;
  return {blocks_.data() + first * rows_, rows_,
          std::bit_ceil(std::min<std::size_t>(block_columns, byte_columns() - first))};
}

}  // namespace twinfold::trees
