#include "trees/train/cpu/accumulator.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace twinfold::trees {

struct row_source {
  const std::uint8_t* bins;
  std::size_t stride;  ///< In bytes.
  const gradient* gradients;

  TWINFOLD_DETAIL_INLINE void fetch(std::size_t row) const {
    __builtin_prefetch(bins + row * stride, 0, 2);
    __builtin_prefetch(gradients + row, 0, 2);
  }
};

namespace {

constexpr std::size_t bytes_per_pass = 4;
/// Each pass fetches one of the next tile's rows for every so many that it adds.
constexpr std::size_t rows_per_fetch = block_bytes / bytes_per_pass;
constexpr std::size_t rows_ahead = 24;

/// The bins are read two rows ahead. Where a processor lets no load pass a store whose address it
/// does not know, as in many virtual machines, each addition would otherwise wait for the last.
template <class Bin, std::size_t Columns>
void add_rows(const std::uint8_t* bins, const sums* terms, std::size_t count, sums* const* cells,
              const row_source source, const std::uint32_t* to_fetch) {
  packed_sums* into[Columns];
  for (std::size_t i = 0; i < Columns; ++i) into[i] = reinterpret_cast<packed_sums*>(cells[i]);
  const auto bins_of = [&](std::size_t row) {
    std::uint32_t four = 0;
    std::memcpy(&four, bins + row * block_bytes, sizeof four);
    return four;
  };
  std::uint32_t now = bins_of(0);
  std::uint32_t next = bins_of(1);
  const auto add = [&](std::size_t row) {
    const std::uint32_t later = bins_of(row + 2);
    const packed_sums term = reinterpret_cast<const packed_sums*>(terms)[row];
    for (std::size_t i = 0; i < Columns; ++i)
      into[i][static_cast<Bin>(now >> 8 * sizeof(Bin) * i)] += term;
    now = std::exchange(next, later);
  };
  std::size_t row = 0;
  for (; row + rows_per_fetch <= count; row += rows_per_fetch) {
    source.fetch(*to_fetch++);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < rows_per_fetch; ++i) add(row + i);
  }
  for (; row < count; ++row) add(row);
}

}  // namespace

void accumulator::build(const job& work, const row_lists& lists, std::int32_t node,
                        index_range shards) {
  const std::size_t first = work.columns.begin;
  work.matrix.is_narrow(first)
      ? build_from(work.matrix.narrow().block_from(first), work, lists, node, shards)
      : build_from(work.matrix.wide().block_from(first), work, lists, node, shards);
}

template <class Bin>
void accumulator::build_from(matrix_view<Bin> block, const job& work, const row_lists& lists,
                             std::int32_t node, index_range shards) {
  const row_source source{reinterpret_cast<const std::uint8_t*>(block.data),
                          block.width * sizeof(Bin), work.gradients};
  row_list rest = {};
  const auto list_next_tile = [&] {
    for (listed_ = 0; listed_ < tile_rows && (!rest.offsets.empty() || shards.size() != 0);) {
      if (rest.offsets.empty()) rest = lists.of(node, shards.begin++);
      const std::size_t count = std::min(rest.offsets.size(), tile_rows - listed_);
      const auto first = static_cast<std::uint32_t>(rest.first);
      for (std::size_t i = 0; i < count; ++i) next_rows_[listed_ + i] = first + rest.offsets[i];
      listed_ += count;
      rest.offsets = rest.offsets.subspan(count);
    }
  };
  list_next_tile();
  for (bool is_first = true; is_first || listed_ != 0; is_first = false) {
    gather(work, source);
    if (work.is_sampled) drop_zeros();
    list_next_tile();
    add_tile<Bin>(work, source, is_first);
  }
}

void accumulator::gather(const job& work, const row_source source) {
  const fixed_scale scale = work.scale;
  const std::size_t count = size_ = listed_;
  for (std::size_t i = 0; i < count; ++i) {
    source.fetch(next_rows_[i + rows_ahead]);
    const std::size_t row = next_rows_[i];
    std::memcpy(&bins_[i], source.bins + row * source.stride, block_bytes);
    terms_[i] = scale.fix({source.gradients[row].g, source.gradients[row].h});
  }
}

void accumulator::drop_zeros() {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < size_; ++i) {
    const sums term = terms_[i];
    bins_[kept] = bins_[i];
    terms_[kept] = term;
    kept += term.is_zero() ? 0 : 1;
  }
  size_ = kept;
}

template <class Bin>
void accumulator::add_tile(const job& work, row_source source, bool is_first) {
  constexpr std::size_t per_pass = bytes_per_pass / sizeof(Bin);
  static constexpr auto passes = []<std::size_t... Fewer>(std::index_sequence<Fewer...>) {
    return std::array{add_rows<Bin, Fewer + 1>...};
  }
  (std::make_index_sequence<per_pass>());
  const std::span columns =
      std::span(work.matrix.layout().columns).subspan(work.columns.begin, work.columns.size());
  const std::uint32_t* to_fetch = next_rows_.data();
  for (std::size_t first = 0; first < columns.size(); first += per_pass) {
    const std::size_t count = std::min(per_pass, columns.size() - first);
    std::array<sums*, per_pass> cells = {};
    for (std::size_t i = 0; i < count; ++i) {
      const binned_column& column = columns[first + i];
      cells[i] = work.cells + (column.first_cell - columns[0].first_cell);
      if (is_first) std::fill_n(cells[i], column.cells(), sums{});
    }
    passes[count - 1](bins_[0].data() + first * sizeof(Bin), terms_.data(), size_, cells.data(),
                      source, to_fetch);
    to_fetch += size_ / rows_per_fetch;
  }
}

}  // namespace twinfold::trees
