// Building and subtracting are put off until the search, so that each block of a histogram goes
// through all three while it is in one core's cache, and is stored only if it is to be kept.
#pragma once
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "trees/train/backend.hpp"
#include "trees/train/cpu/accumulator.hpp"

namespace twinfold::trees {

class cpu_histograms final : public histograms {
 public:
  cpu_histograms(const workers& threads, const binned_matrix& matrix, const row_lists& lists,
                 const backend_setup& setup);

  void start_tree(const tree_setup& setup, const gradient* gradients, bool is_sampled);

  void build(std::span<const sibling_pair> batch, bool is_kept) override;
  void export_built(std::span<const feature_range> ranges, sums* out) override;
  void import_built(feature_range features, std::span<const sums* const> parts) override;
  void subtract() override { must_subtract_ = true; }
  std::vector<split> search() override;
  std::vector<sums> read(std::int32_t slot) override;

 private:
  /// Some features of one pair's built node, all in one block.
  struct portion {
    std::size_t pair;
    feature_range features;
  };
  /// A portion over some shards.
  struct piece {
    portion of;
    std::size_t first_shard;
    std::size_t end_shard;
    std::size_t rows;
    sums* partial;  ///< Null where the shards are all.
  };
  /// A portion that is the sum of others.
  struct joint {
    portion of;
    std::vector<const sums*> parts;
  };
  struct worker_index {
    accumulator tile;
    std::array<sums, block_features * most_bins> unkept;
    std::vector<split> found;
  };
  using cell_finder = std::function<sums*(std::size_t pair, std::size_t feature)>;

  void plan_pieces();
  void add_joints(portion whole, std::span<const sums* const> parts);
  /// Builds into where `destination` says; without one, into the slots, and searches too.
  void run(const cell_finder& destination);
  void subtract_and_search(portion done, const feature_cells& built, worker_index& own) const;
  sums* cells_of(std::int32_t slot, std::size_t feature) const {
    return slots_.data() + (slot * bins_.size() + feature) * most_bins;
  }

  workers threads_;
  const binned_matrix& matrix_;
  const row_lists& lists_;
  std::span<const feature_bins> bins_;
  large_array<sums> slots_;
  large_array<sums> partials_;
  std::vector<std::unique_ptr<worker_index>> workspaces_;

  tree_setup setup_;
  const gradient* gradients_ = nullptr;
  bool is_sampled_ = false;
  std::vector<sibling_pair> batch_;
  bool is_kept_ = false;
  bool must_subtract_ = false;
  std::vector<piece> pieces_;
  std::vector<joint> joints_;
};

}  // namespace twinfold::trees
