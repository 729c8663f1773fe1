#include <algorithm>

#include "trees/gpu/transfer.hpp"
#include "trees/train/gpu/histograms.cuh"
#include "trees/train/gpu/partition_kernels.cuh"
#include "trees/train/gpu/row_kernels.cuh"

namespace twinfold::trees {
namespace {

/// For the kernels that end in an atomic, so that there are few of those.
constexpr std::size_t threads_per_multiprocessor = 1024;
/// Room for these is made at the start, so that the arrays of nodes seldom grow.
constexpr std::size_t usual_nodes = 4096;

class gpu_backend final : public backend, private scores {
 public:
  gpu_backend(cudaStream_t stream, const backend_setup& setup)
      : stream_(stream),
        rows_{.count = setup.rows.features.rows, .features = setup.bins.size()},
        scored_{setup.goal,
                setup.outputs,
                rows_.count,
                setup.rows.targets.data(),
                setup.rows.weights.empty() ? nullptr : setup.rows.weights.data(),
                margins_.zeroed(rows_.count * setup.outputs, stream)},
        strided_threads_(
            std::min(rows_.count, threads_per_multiprocessor * gpu::multiprocessors())) {
    gradients_.reserve_exactly(rows_.count * setup.outputs);
    orders_.reserve_exactly(2 * rows_.count);
    rows_.ranges = ranges_.zeroed(usual_nodes, stream);
    nodes_.reserve_exactly(usual_nodes);
    partings_.reserve_exactly(usual_nodes);
    starts_.reserve_exactly(usual_nodes);
    rows_.bins = binned_.reserve_exactly(rows_.blocks() * block_features * rows_.count);
    bins_.assign(setup.bins, stream);
    if (rows_.count != 0) {
      const dim3 grid(static_cast<unsigned>(detail::divide_up(rows_.count, binning_tile)),
                      static_cast<unsigned>(rows_.blocks()));
      bin_rows<<<grid, gpu::block_size, 0, stream>>>(setup.rows.features, bins_.data(),
                                                     binned_.data());
      gpu::check(cudaGetLastError(), "bin the rows");
    }
    histograms_ = make_gpu_histograms(stream, rows_, tree_, bins_.data(), setup.slots);
  }

  trees::scores& scores() override { return *this; }
  trees::histograms& histograms() override { return *histograms_; }

  void fill_margins(std::span<const float> values) override {
    const gpu::stream_memory copy(values.size_bytes(), stream_);
    gpu::check(gpu::launch(fill_rows, rows_.count * values.size(), stream_, scored_,
                           upload(copy.as<float>(), values, stream_)),
               "set the margins");
  }

  std::vector<std::uint64_t> hash_rows() override {
    gpu::check(gpu::launch(hash_binned_rows, rows_.count, stream_, scored_, rows_,
                           sample_keys_.reserve_exactly(rows_.count)),
               "hash the rows");
    return download_all(sample_keys_.data(), rows_.count, stream_);
  }

  void set_sample_keys(std::vector<std::uint64_t> keys) override {
    used_keys_ = sample_keys_.assign(keys, stream_);
  }

  largest_terms compute_gradients(row_sample sample) override {
    sample.keys = used_keys_;
    gpu::check(gpu::launch(find_gradients, strided_threads_, stream_, scored_, sample,
                           gradients_.data(), largest_.zeroed(1, stream_)),
               "compute gradients");
    return gpu::download(largest_.data(), stream_);
  }

  void start_tree(const tree_setup& setup) override {
    tree_ = setup;
    rows_.gradients = gradients_.data() + setup.output * rows_.count;
    rows_.order = nullptr;
  }

  void partition(std::span<const binned_node> tree,
                 std::span<const std::int32_t> parents) override {
    make_room_for_ranges(tree.size());
    std::vector<parting> partings;
    partings.reserve(parents.size());
    for (const std::int32_t node : parents)
      partings.push_back({node, tree[node].left, tree[node].feature, tree[node].right_bins});
    const auto count = static_cast<std::uint32_t>(parents.size());
    std::uint32_t* new_order = orders_.data() + tree[parents[0]].depth % 2 * rows_.count;
    gpu::check(gpu::launch(plan_partition, gpu::block_size, stream_, rows_,
                           partings_.assign(partings, stream_), count, starts_.reserve(count + 1)),
               "partition the rows");
    gpu::check(gpu::launch(partition_rows, (rows_.count / partition_tile + count) * gpu::block_size,
                           stream_, rows_, partings_.data(), count, starts_.data(), new_order),
               "partition the rows");
    rows_.order = new_order;
  }

  void finish_tree(std::span<const binned_node> tree) override {
    gpu::check(gpu::launch(add_tree, rows_.count, stream_, rows_, nodes_.assign(tree, stream_),
                           scored_.margins + tree_.output, scored_.outputs),
               "add a tree");
  }

 private:
  largest_terms largest(quantity of) override {
    gpu::check(gpu::launch(find_largest, strided_threads_, stream_, scored_, of,
                           largest_.zeroed(1, stream_)),
               "measure the rows");
    return gpu::download(largest_.data(), stream_);
  }

  sums sum(quantity of, fixed_scale scale) override {
    gpu::check(gpu::launch(find_sum, strided_threads_, stream_, scored_, of, scale,
                           sum_.zeroed(1, stream_)),
               "measure the rows");
    return gpu::download(sum_.data(), stream_);
  }

  void make_room_for_ranges(std::size_t nodes) {
    if (nodes <= ranges_.capacity()) return;
    gpu::device_array<row_range> grown(stream_);
    rows_.ranges = grown.zeroed(2 * nodes, stream_);
    gpu::check(cudaMemcpyAsync(rows_.ranges, ranges_.data(), ranges_.capacity() * sizeof(row_range),
                               cudaMemcpyDeviceToDevice, stream_),
               "copy");
    ranges_ = std::move(grown);
  }

  cudaStream_t stream_;
  gpu::device_array<float> margins_{stream_};
  gpu::device_array<gradient> gradients_{stream_};
  gpu::device_array<std::uint8_t> binned_{stream_};
  gpu::device_array<std::uint32_t> orders_{stream_};  // Levels take turns at its two halves.
  gpu::device_array<std::uint64_t> sample_keys_{stream_};
  gpu::device_array<feature_bins> bins_{stream_};
  gpu::device_array<row_range> ranges_{stream_};
  gpu::device_array<binned_node> nodes_{stream_};
  gpu::device_array<parting> partings_{stream_};
  gpu::device_array<std::uint64_t> starts_{stream_};
  gpu::device_array<largest_terms> largest_{stream_};
  gpu::device_array<sums> sum_{stream_};

  device_rows rows_;
  scored_rows scored_;
  std::size_t strided_threads_;
  const std::uint64_t* used_keys_ = nullptr;
  tree_setup tree_;
  std::unique_ptr<trees::histograms> histograms_;
};

}  // namespace

std::unique_ptr<backend> make_gpu_backend(const executor& on, const backend_setup& setup) {
  return std::make_unique<gpu_backend>(on.stream(), setup);
}

}  // namespace twinfold::trees
