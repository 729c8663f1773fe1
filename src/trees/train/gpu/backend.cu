#include <algorithm>

#include "trees/gpu/transfer.hpp"
#include "trees/ranking/lambda_gradients.hpp"
#include "trees/train/gpu/histograms.cuh"
#include "trees/train/gpu/partition_kernels.cuh"
#include "trees/train/gpu/row_kernels.cuh"

namespace twinfold::trees {
namespace {

/// For the kernels that end in an atomic, so that there are few of those.
constexpr std::size_t threads_per_multiprocessor = 1024;
/// Room for these is made at the start, so that the arrays of nodes seldom grow.
constexpr std::size_t usual_nodes = 4096;

class gpu_backend final : public backend {
 public:
  gpu_backend(cudaStream_t stream, const backend_setup& setup)
      : stream_(stream),
        rows_{.count = setup.rows.targets.size(),
              .columns = columns_.assign(setup.layout.columns, stream)},
        scored_{setup.goal,
                setup.outputs,
                rows_.count,
                setup.rows.targets.data(),
                setup.rows.weights.empty() ? nullptr : setup.rows.weights.data(),
                margins_.zeroed(rows_.count * setup.outputs, stream),
                log_totals_.reserve_exactly(setup.goal == objective::softmax ? rows_.count : 0)},
        strided_threads_(
            std::min(rows_.count, threads_per_multiprocessor * gpu::multiprocessors())) {
    rows_.gradients = gradients_.reserve_exactly(rows_.count);
    orders_.reserve_exactly(2 * rows_.count);
    rows_.ranges = ranges_.zeroed(usual_nodes, stream);
    nodes_.reserve_exactly(usual_nodes);
    partings_.reserve_exactly(usual_nodes);
    starts_.reserve_exactly(usual_nodes);
    edges_.assign(setup.layout.edges, stream);
    setup.sparse.is_sparse() ? copy_sparse(setup.sparse) : bin_dense(setup);
    histograms_ = make_gpu_histograms(stream, rows_, tree_, setup);
  }

  trees::histograms& histograms() override { return *histograms_; }

  largest_terms largest(quantity of) override {
    gpu::check(gpu::launch(find_largest, strided_threads_, stream_, scored_, rows_.gradients, of,
                           largest_.zeroed(1, stream_)),
               "measure the rows");
    return gpu::download(largest_.data(), stream_);
  }

  sums sum(quantity of, fixed_scale scale) override {
    gpu::check(gpu::launch(find_sum, strided_threads_, stream_, scored_, rows_.gradients, of, scale,
                           sum_.zeroed(1, stream_)),
               "measure the rows");
    return gpu::download(sum_.data(), stream_);
  }

  void fill_margins(std::span<const float> values) override {
    const gpu::stream_memory copy(values.size_bytes(), stream_);
    gpu::check(gpu::launch(fill_rows, rows_.count * values.size(), stream_, scored_,
                           upload(copy.as<float>(), values, stream_)),
               "set the margins");
  }

  void set_margins(std::span<const float> values) override {
    upload(scored_.margins, values, stream_);
  }

  std::span<const float> margins(std::vector<float>& copy) override {
    copy.resize(rows_.count * scored_.outputs);
    gpu::download(copy.data(), scored_.margins, copy.size() * sizeof(float), stream_);
    return copy;
  }

  std::vector<std::uint64_t> hash_rows() override {
    gpu::check(gpu::launch(hash_binned_rows, rows_.count, stream_, scored_, rows_, edges_.data(),
                           sample_keys_.reserve_exactly(rows_.count)),
               "hash the rows");
    return download_all(sample_keys_.data(), rows_.count, stream_);
  }

  void set_sample_keys(std::vector<std::uint64_t> keys) override {
    used_keys_ = sample_keys_.assign(keys, stream_);
  }

  largest_terms compute_gradients(output_loss loss, row_sample sample) override {
    return write_sampled(find_gradients<false>, loss, sample);
  }

  largest_terms compute_lambdas(lambda_gradients& pairs, unsigned round,
                                row_sample sample) override {
    pairs.find({scored_.margins, rows_.count}, round, gradients_.data());
    return write_sampled(find_gradients<true>, {}, sample);
  }

  largest_terms set_gradients(std::span<const gradient> given, row_sample sample) override {
    upload(gradients_.data(), given, stream_);
    return write_sampled(find_gradients<true>, {}, sample);
  }

  void start_tree(const tree_setup& setup) override {
    tree_ = setup;
    rows_.order = nullptr;
  }

  void partition(const binned_tree& tree, std::span<const std::int32_t> parents) override {
    make_room_for_ranges(tree.nodes.size());
    std::vector<parting> partings;
    partings.reserve(parents.size());
    for (const std::int32_t node : parents) partings.push_back({node, tree.nodes[node]});
    const auto count = static_cast<std::uint32_t>(parents.size());
    const std::uint32_t depth = partings[0].split.depth;
    rows_.order = order_at(depth);
    gpu::check(gpu::launch(plan_partition, gpu::block_size, stream_, rows_,
                           partings_.assign(partings, stream_), count, starts_.reserve(count + 1)),
               "partition the rows");
    gpu::check(gpu::launch(partition_rows, (rows_.count / partition_tile + count) * gpu::block_size,
                           stream_, rows_, partings_.data(), count,
                           sets_.assign(tree.sets, stream_), starts_.data(), order_at(depth + 1)),
               "partition the rows");
    rows_.order = order_at(depth + 1);
  }

  std::vector<std::int64_t> weigh_residuals(const binned_tree& tree,
                                            std::span<const residual_search> searches,
                                            unsigned shift) override {
    std::vector<std::int32_t> search_of_node(tree.nodes.size(), -1);
    for (std::int32_t i = 0; i < std::ssize(searches); ++i) search_of_node[searches[i].leaf] = i;
    const std::size_t places = searches.size() * residual_search::places;
    gpu::check(gpu::launch(weigh_leaf_residuals, rows_.count, stream_, scored_, rows_,
                           copy_of(tree), search_of_node_.assign(search_of_node, stream_),
                           searches_.assign(searches, stream_), tree_.output, tree_.scale, shift,
                           residual_weights_.zeroed(places, stream_)),
               "find the leaves' quantiles");
    return download_all(residual_weights_.data(), places, stream_);
  }

  void finish_tree(const binned_tree& tree) override {
    gpu::check(gpu::launch(add_tree, rows_.count, stream_, rows_, copy_of(tree),
                           scored_.margins + tree_.output * rows_.count),
               "add a tree");
  }

 private:
  void copy_sparse(const listed_cells& sparse) {
    const auto count = static_cast<std::size_t>(sparse.starts[rows_.count]);
    rows_.listed = {upload(listed_.reserve_exactly(count), {sparse.cells, count}, stream_),
                    upload(listed_starts_.reserve_exactly(rows_.count + 1),
                           {sparse.starts, rows_.count + 1}, stream_),
                    sparse.columns};
  }

  void bin_dense(const backend_setup& setup) {
    const index_range wide{setup.layout.first_wide, setup.layout.columns.size()};
    rows_.listed = {listed_.reserve_exactly(rows_.count * wide.size()), nullptr, wide};
    rows_.bins = binned_.reserve_exactly(rows_.blocks() * block_columns * rows_.count);
    const dim3 grid(static_cast<unsigned>(detail::divide_up(rows_.count, binning_tile)),
                    static_cast<unsigned>(rows_.blocks()));
    if (grid.x != 0 && grid.y != 0)
      bin_rows<<<grid, gpu::block_size, 0, stream_>>>(setup.rows.features, rows_, edges_.data(),
                                                      binned_.data());
    gpu::check(cudaGetLastError(), "bin the rows");
    gpu::check(gpu::launch(list_wide_cells, rows_.count * wide.size(), stream_, setup.rows.features,
                           rows_, edges_.data(), listed_.data()),
               "bin the rows");
  }

  largest_terms write_sampled(auto* kernel, output_loss loss, row_sample sample) {
    sample.keys = used_keys_;
    gpu::check(gpu::launch(kernel, strided_threads_, stream_, scored_, loss, sample,
                           gradients_.data(), largest_.zeroed(1, stream_)),
               "compute gradients");
    return gpu::download(largest_.data(), stream_);
  }

  /// Depths take turns at the two halves. A node's range is its own in both, whatever the order in
  /// which the nodes are split.
  std::uint32_t* order_at(std::uint32_t depth) const {
    return depth == 0 ? nullptr : orders_.data() + depth % 2 * rows_.count;
  }

  device_tree copy_of(const binned_tree& tree) {
    return {nodes_.assign(tree.nodes, stream_), sets_.assign(tree.sets, stream_)};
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
  gpu::device_array<std::uint32_t> orders_{stream_};
  gpu::device_array<std::uint64_t> sample_keys_{stream_};
  gpu::device_array<double> log_totals_{stream_};
  gpu::device_array<binned_column> columns_{stream_};
  gpu::device_array<float> edges_{stream_};
  gpu::device_array<std::uint32_t> listed_{stream_};
  gpu::device_array<std::int64_t> listed_starts_{stream_};
  gpu::device_array<std::uint32_t> sets_{stream_};
  gpu::device_array<std::int32_t> search_of_node_{stream_};
  gpu::device_array<residual_search> searches_{stream_};
  gpu::device_array<std::int64_t> residual_weights_{stream_};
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
