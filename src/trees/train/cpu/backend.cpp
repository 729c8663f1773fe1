#include "trees/train/backend.hpp"

#include <algorithm>

#include "trees/train/cpu/histograms.hpp"
#include "trees/train/cpu/scores.hpp"

namespace twinfold::trees {
namespace {

class cpu_backend final : public backend {
 public:
  cpu_backend(const executor& on, const backend_setup& setup)
      : threads_(on),
        features_(setup.bins.size()),
        scores_(threads_, setup.rows, setup.goal, setup.outputs),
        rows_(scores_.rows()),
        gradients_(rows_.count * rows_.outputs),
        matrix_(threads_, setup.rows.features, setup.bins),
        lists_(threads_, matrix_, rows_.count),
        histograms_(threads_, matrix_, lists_, setup) {}

  trees::scores& scores() override { return scores_; }
  trees::histograms& histograms() override { return histograms_; }

  void fill_margins(std::span<const float> values) override {
    for (std::size_t row = 0; row < rows_.count; ++row)
      std::ranges::copy(values, rows_.margins + row * rows_.outputs);
  }

  std::vector<std::uint64_t> hash_rows() override {
    std::vector<std::uint64_t> hashes(rows_.count);
    threads_.for_each(lists_.shards(), [&](std::size_t shard, std::size_t) {
      const row_list all = lists_.of(0, shard);
      for (std::size_t row = all.first; row < all.first + all.offsets.size(); ++row)
        hashes[row] = hash_row(rows_.targets[row], rows_.weight(row), features_,
                               [&](std::size_t feature) { return matrix_.column(feature)[row]; });
    });
    return hashes;
  }

  void set_sample_keys(std::vector<std::uint64_t> keys) override { sample_keys_ = std::move(keys); }

  largest_terms compute_gradients(row_sample sample) override {
    if (!sample_keys_.empty()) sample.keys = sample_keys_.data();
    return scores_.write_gradients(sample, gradients_.data());
  }

  void start_tree(const tree_setup& setup) override {
    output_ = setup.output;
    histograms_.start_tree(setup, gradients_.data() + output_ * rows_.count, !sample_keys_.empty());
  }

  void partition(std::span<const binned_node> tree,
                 std::span<const std::int32_t> parents) override {
    lists_.partition(tree, parents);
  }

  void finish_tree(std::span<const binned_node> tree) override {
    lists_.finish_tree(tree, rows_.margins + output_, rows_.outputs);
  }

 private:
  workers threads_;
  std::size_t features_;
  cpu_scores scores_;
  const scored_rows& rows_;
  large_array<gradient> gradients_;
  std::vector<std::uint64_t> sample_keys_;
  binned_matrix matrix_;
  row_lists lists_;
  cpu_histograms histograms_;
  std::uint32_t output_ = 0;
};

}  // namespace

std::unique_ptr<backend> make_cpu_backend(const executor& on, const backend_setup& setup) {
  return std::make_unique<cpu_backend>(on, setup);
}

}  // namespace twinfold::trees
