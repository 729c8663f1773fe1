#include "trees/train/gpu/histograms.cuh"

#include <algorithm>
#include <bit>

#include "core/gpu/session.hpp"
#include "trees/gpu/transfer.hpp"
#include "trees/train/cpu/search.hpp"
#include "trees/train/cpu/workers.hpp"
#include "trees/train/gpu/build_kernels.cuh"
#include "trees/train/gpu/listed_kernels.cuh"
#include "trees/train/gpu/search_kernels.cuh"

namespace twinfold::trees {
namespace {

enum class movement { pack, pack_siblings, unpack, unpack_and_add };

/// Between some cells of the built histograms, or of their siblings, and a packed copy.
__global__ void move_cells(batch_view batch, index_range cells, sums* packed, movement how) {
  const std::size_t at = gpu::thread_index();
  if (at >= batch.count * cells.size()) return;
  const sibling_pair& pair = batch.pairs[at / cells.size()];
  const std::int32_t slot = how == movement::pack_siblings ? pair.sibling_slot : pair.slot;
  if (slot == sibling_pair::none) {
    packed[at] = {};
    return;
  }
  sums& cell = batch.cells(slot)[cells.begin + at % cells.size()];
  if (how == movement::pack || how == movement::pack_siblings)
    packed[at] = cell;
  else
    cell = how == movement::unpack ? packed[at] : cell + packed[at];
}

index_range overlap(index_range a, index_range b) {
  const std::size_t begin = std::max(a.begin, b.begin);
  return {begin, std::max(begin, std::min(a.end, b.end))};
}

unsigned lanes_per_listed_row(const backend_setup& setup, std::size_t columns) {
  const auto& sparse = setup.rows.sparse_features;
  const std::size_t cells = sparse ? sparse->values.size() / (sparse->rows() + 1) : columns;
  return static_cast<unsigned>(std::bit_ceil(std::min<std::size_t>(cells, gpu::warp_size)));
}

class gpu_histograms final : public histograms {
 public:
  gpu_histograms(cudaStream_t stream, const device_rows& rows, const tree_setup& tree,
                 const backend_setup& setup)
      : stream_(stream),
        rows_(rows),
        tree_(tree),
        layout_(setup.layout),
        host_(setup.host),
        slices_(gpu::multiprocessors()),
        lanes_per_row_(lanes_per_listed_row(setup, rows.listed.columns.size())),
        has_narrow_categories_(std::ranges::any_of(
            std::span(layout_.columns).first(layout_.first_wide), &binned_column::is_categorical)),
        best_(2 * setup.slots * sizeof(device_split)) {
    batch_ = {nullptr, 0, layout_.cells(), slots_.reserve_exactly(setup.slots * layout_.cells())};
    pairs_.reserve_exactly(setup.slots);
    starts_.reserve_exactly(setup.slots + 1);
    found_.reserve_exactly(2 * setup.slots * layout_.columns.size());
    gpu::check(cudaFuncSetAttribute(build_histograms, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    build_shared_bytes),
               "reserve shared memory");
  }

  void build(std::span<const sibling_pair> batch, bool is_kept) override {
    pairs_on_host_.assign(batch.begin(), batch.end());
    batch_.pairs = pairs_.assign(batch, stream_);
    batch_.count = static_cast<std::uint32_t>(batch.size());
    columns_ = {0, layout_.columns.size()};
    is_kept_ = is_kept;
    must_subtract_ = false;
    const auto blocks = static_cast<unsigned>(detail::divide_up(layout_.cells(), gpu::block_size));
    clear_and_plan<<<dim3(1 + blocks, batch_.count), gpu::block_size, 0, stream_>>>(batch_, rows_,
                                                                                    starts_.data());
    if (rows_.byte_columns() != 0)
      build_histograms<<<dim3(slices_, 2), build_threads, build_shared_bytes, stream_>>>(
          batch_, rows_, tree_.scale, starts_.data());
    if (rows_.listed.columns.size() != 0) build_listed();
    gpu::check(cudaGetLastError(), "build histograms");
  }

  void export_built(std::span<const index_range> columns, sums* out) override {
    sums* packed = packed_.reserve(cells_in(columns_));
    for (const index_range range : columns)
      move(range, packed + cells_in({0, range.begin}), movement::pack);
    gpu::download(out, packed, cells_in(columns_) * sizeof(sums), stream_);
  }

  void import_built(index_range columns, std::span<const sums* const> parts) override {
    columns_ = columns;
    for (std::size_t i = 0; i < parts.size(); ++i)
      move(columns, packed_.assign({parts[i], cells_in(columns)}, stream_),
           i == 0 ? movement::unpack : movement::unpack_and_add);
  }

  // The search does it on the way, which saves a pass over the memory.
  void subtract() override { must_subtract_ = true; }

  std::vector<found_split> search(std::span<const std::uint8_t> node_features) override {
    std::vector<found_split> best(2 * batch_.count);
    if (columns_.size() == 0) return best;
    const device_split* found = search_on_device(node_features);
    for (std::size_t node = 0; node < best.size(); ++node) {
      best[node] = {found[node].found};
      const cut& chosen = best[node].best;
      if (!chosen.exists() || !layout_.columns[chosen.column].is_categorical) continue;
      for (std::uint32_t bin = 0; bin < byte_bins; ++bin)
        if ((found[node].listed_bins[bin / 32] >> bin % 32 & 1) != 0)
          best[node].listed_bins.push_back(bin);
    }
    search_on_host(overlap(columns_, {layout_.first_wide_categorical, layout_.columns.size()}),
                   node_features, best);
    return best;
  }

  std::vector<sums> read(std::int32_t slot) override {
    return download_all(batch_.cells(slot), layout_.cells(), stream_);
  }

 private:
  std::size_t cells_in(index_range columns) const {
    return batch_.count * layout_.cells_of(columns).size();
  }

  void move(index_range columns, sums* packed, movement how) {
    gpu::check(gpu::launch(move_cells, cells_in(columns), stream_, batch_,
                           layout_.cells_of(columns), packed, how),
               "exchange histograms");
  }

  void build_listed() {
    // One node of a batch may have nearly all of its rows.
    const dim3 grid(std::max(32U, 16 * slices_ / batch_.count), batch_.count);
    sums* totals = totals_.zeroed(batch_.count, stream_);
    add_listed_rows<<<grid, gpu::block_size, 0, stream_>>>(batch_, rows_, tree_.scale,
                                                           lanes_per_row_, totals);
    if (rows_.listed.is_sparse())
      gpu::check(gpu::launch(complete_missing, batch_.count * columns_.size() * gpu::warp_size,
                             stream_, batch_, rows_, totals),
                 "build histograms");
  }

  const device_split* search_on_device(std::span<const std::uint8_t> node_features) {
    const unsigned nodes = 2 * batch_.count;
    if (tree_.uses_feature != used_on_host_)
      used_.assign(used_on_host_ = tree_.uses_feature, stream_);
    const search_task task{
        batch_,
        rows_.columns,
        columns_,
        layout_.columns.size(),
        used_.data(),
        node_features.empty() ? nullptr : node_features_.assign(node_features, stream_),
        tree_.rules,
        must_subtract_,
        is_kept_,
        found_.data()};
    const auto launch = [&](auto kernel, index_range kind) {
      const index_range some = overlap(columns_, kind);
      const dim3 grid(static_cast<unsigned>(detail::divide_up(some.size(), search_warps)), nodes);
      if (grid.x != 0) kernel<<<grid, search_warps * gpu::warp_size, 0, stream_>>>(task, some);
    };
    const bool is_plain = tree_.rules.is_plain && !has_narrow_categories_;
    launch(is_plain ? search_narrow<true> : search_narrow<false>, {0, layout_.first_wide});
    launch(search_wide, {layout_.first_wide, layout_.columns.size()});
    gpu::check(gpu::launch(pick_best, nodes * gpu::block_size, stream_, task.found, columns_.size(),
                           static_cast<device_split*>(best_.on_device())),
               "search for splits");
    gpu::check(cudaStreamSynchronize(stream_), "search for splits");
    return reinterpret_cast<const device_split*>(best_.space().data());
  }

  /// For the columns of many categories, which must be put in order.
  void search_on_host(index_range columns, std::span<const std::uint8_t> node_features,
                      std::span<found_split> best) {
    if (columns.size() == 0) return;
    const index_range cells = layout_.cells_of(columns);
    const std::size_t half = cells_in(columns);
    sums* packed = packed_.reserve(2 * half);
    move(columns, packed, movement::pack);
    move(columns, packed + half, movement::pack_siblings);
    cells_on_host_.resize(2 * half);
    gpu::download(cells_on_host_.data(), packed, 2 * half * sizeof(sums), stream_);
    workers(host_).for_each(best.size(), [&](std::size_t node, std::size_t) {
      const sibling_pair& pair = pairs_on_host_[node / 2];
      if (node % 2 != 0 && (pair.sibling_slot == sibling_pair::none || !must_subtract_)) return;
      const sums* own = &cells_on_host_[node % 2 * half + node / 2 * cells.size()];
      const std::uint8_t* is_used = node_features.empty()
                                        ? tree_.uses_feature.data()
                                        : &node_features[node * layout_.columns.size()];
      for (std::size_t i = columns.begin; i < columns.end; ++i)
        if (const binned_column& column = layout_.columns[i]; is_used[column.feature] != 0)
          search_column(own + (column.first_cell - cells.begin), static_cast<std::uint32_t>(i),
                        column, tree_.rules, pair.ranges[node % 2], best[node]);
    });
  }

  cudaStream_t stream_;
  const device_rows& rows_;
  const tree_setup& tree_;
  const bin_layout& layout_;
  executor host_;
  unsigned slices_;
  unsigned lanes_per_row_;
  bool has_narrow_categories_;
  gpu::pinned_memory best_;  // A kernel writes here sooner than a copy would.

  gpu::device_array<sums> slots_{stream_};
  gpu::device_array<sums> packed_{stream_};
  gpu::device_array<sums> totals_{stream_};
  gpu::device_array<sibling_pair> pairs_{stream_};
  gpu::device_array<std::uint64_t> starts_{stream_};
  gpu::device_array<device_split> found_{stream_};
  gpu::device_array<std::uint8_t> used_{stream_};
  gpu::device_array<std::uint8_t> node_features_{stream_};
  std::vector<std::uint8_t> used_on_host_;
  std::vector<sibling_pair> pairs_on_host_;
  std::vector<sums> cells_on_host_;

  batch_view batch_;
  index_range columns_;
  bool is_kept_ = false;
  bool must_subtract_ = false;
};

}  // namespace

std::unique_ptr<histograms> make_gpu_histograms(cudaStream_t stream, const device_rows& rows,
                                                const tree_setup& tree,
                                                const backend_setup& setup) {
  return std::make_unique<gpu_histograms>(stream, rows, tree, setup);
}

}  // namespace twinfold::trees
