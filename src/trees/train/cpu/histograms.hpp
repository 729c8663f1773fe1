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
                 const gradient* gradients, std::size_t slots);

  void start_tree(const tree_setup& setup, bool is_sampled);

  void build(std::span<const sibling_pair> batch, bool is_kept) override;
  void export_built(std::span<const index_range> columns, sums* out) override;
  void import_built(index_range columns, std::span<const sums* const> parts) override;
  void subtract() override { must_subtract_ = true; }
  std::vector<found_split> search(std::span<const std::uint8_t> node_features) override;
  std::vector<sums> read(std::int32_t slot) override;

 private:
  static constexpr std::size_t block_cells = std::size_t{block_columns} * byte_bins;

  /// Some columns of one pair's built node.
  struct portion {
    std::size_t pair;
    index_range columns;
  };
  /// A block of columns over some shards.
  struct piece {
    portion of;
    index_range shards;
    std::size_t rows;
    sums* partial;  ///< Null where the shards are all.
  };
  /// A portion that is the sum of others.
  struct joint {
    portion of;
    std::vector<const sums*> parts;
  };
  struct workspace {
    accumulator tile;
    std::array<sums, block_cells> unkept;
    std::vector<found_split> found;
  };
  using cell_taker = std::function<void(portion, const sums*)>;

  void plan_blocks();
  void plan_pieces();
  void add_joints(portion whole, std::span<const sums* const> parts);
  /// Builds, and hands the cells to `taker`; or without one, subtracts and searches.
  void run(const cell_taker& taker);
  void run_piece(const piece& work, const cell_taker& taker, workspace& own);
  sums* room_for(portion part, bool is_kept, workspace& own) const;
  void subtract_and_search(std::size_t pair, std::size_t index, const sums* built,
                           workspace& own) const;
  sums* cell_in(std::int32_t slot, std::size_t cell) const {
    return slots_.data() + slot * layout_.cells() + cell;
  }

  workers threads_;
  const binned_matrix& matrix_;
  const bin_layout& layout_;
  const row_lists& lists_;
  const gradient* gradients_;
  std::vector<index_range> blocks_;  // The columns that one pass over a node's rows builds.
  std::size_t partial_cells_ = 0;    // A larger block is never cut into pieces.
  large_array<sums> slots_;
  large_array<sums> partials_;
  std::vector<std::unique_ptr<workspace>> workspaces_;

  tree_setup setup_;
  bool is_sampled_ = false;
  std::vector<sibling_pair> batch_;
  std::span<const std::uint8_t> node_features_;
  bool is_kept_ = false;
  bool must_subtract_ = false;
  std::vector<piece> pieces_;
  std::vector<joint> joints_;
};

}  // namespace twinfold::trees
