#include "trees/train/gpu/histograms.cuh"

#include "trees/gpu/transfer.hpp"
#include "trees/train/gpu/search_kernels.cuh"

namespace twinfold::trees {
namespace {

enum class movement { pack, unpack, unpack_and_add };

/// Between some features of the built histograms and a packed copy: a block for each feature.
__global__ void move_built(batch_view batch, feature_range features, sums* packed, movement how) {
  const sibling_pair pair = batch.pairs[blockIdx.x / features.size()];
  sums& cell = batch.cells(pair.slot, features.begin + blockIdx.x % features.size())[threadIdx.x];
  sums& copy = packed[gpu::thread_index()];
  if (how == movement::pack)
    copy = cell;
  else
    cell = how == movement::unpack ? copy : cell + copy;
}

class gpu_histograms final : public histograms {
 public:
  gpu_histograms(cudaStream_t stream, const device_rows& rows, const tree_setup& tree,
                 const feature_bins* bins, std::size_t slots)
      : stream_(stream), rows_(rows), tree_(tree), bins_(bins), slices_(gpu::multiprocessors()) {
    batch_ = {nullptr, 0, rows.features, slots_.reserve_exactly(slots * rows.features * most_bins)};
    pairs_.reserve_exactly(slots);
    starts_.reserve_exactly(slots + 1);
    found_.reserve_exactly(2 * slots * (rows.features + 1));
    gpu::check(cudaFuncSetAttribute(build_histograms, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    build_shared_bytes),
               "reserve shared memory");
  }

  void build(std::span<const sibling_pair> batch, bool is_kept) override {
    batch_.pairs = pairs_.assign(batch, stream_);
    batch_.count = static_cast<std::uint32_t>(batch.size());
    features_ = {0, rows_.features};
    is_kept_ = is_kept;
    must_subtract_ = false;
    gpu::check(gpu::launch(clear_and_plan, cells_in(features_) + gpu::block_size, stream_, batch_,
                           rows_, starts_.data()),
               "clear histograms");
    build_histograms<<<dim3(slices_, 2), build_threads, build_shared_bytes, stream_>>>(
        batch_, rows_, tree_.scale, starts_.data());
    gpu::check(cudaGetLastError(), "build histograms");
  }

  void export_built(std::span<const feature_range> ranges, sums* out) override {
    sums* packed = packed_.reserve(cells_in(features_));
    for (const feature_range range : ranges)
      move(range, packed + cells_in({0, range.begin}), movement::pack);
    gpu::download(out, packed, cells_in(features_) * sizeof(sums), stream_);
  }

  void import_built(feature_range features, std::span<const sums* const> parts) override {
    features_ = features;
    for (std::size_t i = 0; i < parts.size(); ++i)
      move(features, packed_.assign({parts[i], cells_in(features)}, stream_),
           i == 0 ? movement::unpack : movement::unpack_and_add);
  }

  // The search does it on the way, which saves a pass over the memory.
  void subtract() override { must_subtract_ = true; }

  std::vector<split> search() override {
    const std::size_t nodes = 2 * batch_.count;
    if (features_.size() == 0) return std::vector<split>(nodes);
    if (tree_.uses_feature != used_on_host_)
      used_.assign(used_on_host_ = tree_.uses_feature, stream_);
    split* best = found_.data();
    split* by_feature = best + nodes;
    const auto blocks =
        static_cast<unsigned>(detail::divide_up(nodes * features_.size(), search_warps));
    search_features<<<blocks, search_warps * gpu::warp_size, 0, stream_>>>(
        {batch_, features_, bins_, used_.data(), tree_.rules, must_subtract_, is_kept_},
        by_feature);
    gpu::check(gpu::launch(pick_best, nodes * gpu::warp_size, stream_, by_feature, nodes,
                           features_.size(), best),
               "search for splits");
    return download_all(best, nodes, stream_);
  }

  std::vector<sums> read(std::int32_t slot) override {
    const std::size_t cells = rows_.features * most_bins;
    return download_all(slots_.data() + slot * cells, cells, stream_);
  }

 private:
  std::size_t cells_in(feature_range features) const {
    return batch_.count * features.size() * most_bins;
  }

  void move(feature_range features, sums* packed, movement how) {
    gpu::check(gpu::launch(move_built, cells_in(features), stream_, batch_, features, packed, how),
               "exchange histograms");
  }

  cudaStream_t stream_;
  const device_rows& rows_;
  const tree_setup& tree_;
  const feature_bins* bins_;
  unsigned slices_;

  gpu::device_array<sums> slots_{stream_};
  gpu::device_array<sums> packed_{stream_};
  gpu::device_array<sibling_pair> pairs_{stream_};
  gpu::device_array<std::uint64_t> starts_{stream_};
  gpu::device_array<split> found_{stream_};
  gpu::device_array<std::uint8_t> used_{stream_};
  std::vector<std::uint8_t> used_on_host_;

  batch_view batch_;
  feature_range features_;
  bool is_kept_ = false;
  bool must_subtract_ = false;
};

}  // namespace

std::unique_ptr<histograms> make_gpu_histograms(cudaStream_t stream, const device_rows& rows,
                                                const tree_setup& tree, const feature_bins* bins,
                                                std::size_t slots) {
  return std::make_unique<gpu_histograms>(stream, rows, tree, bins, slots);
}

}  // namespace twinfold::trees
