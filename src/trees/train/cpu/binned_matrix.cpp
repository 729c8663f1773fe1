#include "trees/train/cpu/binned_matrix.hpp"

#include <algorithm>
#include <array>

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
    : layout_(setup.layout),
      listed_(setup.sparse),
      narrow_(setup.rows.targets.size(), {0, is_sparse() ? 0 : layout_.first_wide}),
      wide_(setup.rows.targets.size(),
            {narrow_.columns().end, is_sparse() ? 0 : layout_.columns.size()}) {
  if (is_sparse()) return;
  const std::size_t rows = setup.rows.targets.size();
  threads.for_each(detail::divide_up(rows, tile_rows), [&](std::size_t tile, std::size_t) {
    bin_tile(setup.rows.features, {tile * tile_rows, std::min(rows, (tile + 1) * tile_rows)});
  });
}

void binned_matrix::bin_tile(matrix_view<const float> cells, index_range rows) const {
  std::array<std::uint16_t, tile_rows> room;
  const std::span bins = std::span(room).first(rows.size());
  for (std::size_t index = 0; index < layout_.columns.size(); ++index) {
    const binned_column& each = layout_.columns[index];
    bin_values(each, &layout_.edges[each.first_cell],
               cells.data + rows.begin * cells.width + each.feature, cells.width, bins.size(),
               bins.data());
    is_narrow(index) ? narrow_.set(index, rows.begin, bins) : wide_.set(index, rows.begin, bins);
  }
}

}  // namespace twinfold::trees
