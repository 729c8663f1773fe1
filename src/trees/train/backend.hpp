// What training asks of a device. All that grows with the rows or the bins stays there; the host
// sees one split for each node, and makes the decisions, so both devices follow one logic.
#pragma once
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "trees/data/sorted_column.hpp"
#include "trees/train/binned_tree.hpp"
#include "trees/train/gradients.hpp"
#include "trees/train/sampling.hpp"
#include "trees/train/split.hpp"
#include "twinfold/core/executor.hpp"
#include "twinfold/trees/train.hpp"

namespace twinfold::trees {

/// What a column of an array may hold.
struct cell_rule {
  float least;
  float most;
  bool is_whole = false;
  bool may_be_missing = false;

  TWINFOLD_HOST_DEVICE bool allows(float value) const {
    if (is_missing(value)) return may_be_missing;
    return value >= least && value <= most &&
           (!is_whole || static_cast<float>(static_cast<std::int32_t>(value)) == value);
  }
};

/// Works on arrays in one device's memory.
class array_reader {
 public:
  virtual ~array_reader() = default;

  /// The place of the first cell that its column's rule forbids.
  virtual std::optional<std::size_t> find_bad_cell(matrix_view<const float> cells,
                                                   std::span<const cell_rule> rules) = 0;
  /// `values` on the host: where they lie, or else in `copy`.
  virtual std::span<const float> on_host(std::span<const float> values,
                                         std::vector<float>& copy) = 0;
  /// From then on, each row counts as so many in the sorted columns. `weights` are on the host.
  virtual void weigh_rows(std::vector<std::uint32_t> weights) = 0;
  /// How many of a matrix's columns to sort at once, in about the memory that its bins will take.
  virtual std::size_t columns_per_sort(matrix_view<const float> cells) const = 0;
  virtual std::unique_ptr<sorted_columns> sort(matrix_view<const float> cells,
                                               index_range features) = 0;
};

/// A node whose histogram is built from its rows, and perhaps its sibling.
struct sibling_pair {
  static constexpr std::int32_t none = -1;

  std::int32_t node;
  std::int32_t slot;
  /// The parent's histogram, which becomes the sibling's.
  std::int32_t sibling_slot = none;
  leaf_range ranges[2] = {leaf_range(), leaf_range()};  ///< The node's and the sibling's.
};

/// Numbered slots, each with the sums of all cells. A batch of nodes is built, may be summed across
/// ranks, and is subtracted and searched. A device may put work off, and join steps.
class histograms {
 public:
  virtual ~histograms() = default;

  /// Starts a batch. Unless `is_kept`, its slots hold nothing after the search.
  virtual void build(std::span<const sibling_pair> batch, bool is_kept) = 0;

  /// Gives the built histograms to the host, range by range and in each pair by pair.
  /// The ranges adjoin, and cover all columns.
  virtual void export_built(std::span<const index_range> columns, sums* out) = 0;
  /// Sets `columns` of the built histograms to the sum of `parts`, each laid out as one range is
  /// above. The rest of the batch's steps are for those columns alone.
  virtual void import_built(index_range columns, std::span<const sums* const> parts) = 0;

  virtual void subtract() = 0;

  /// Two for each pair: the built node's, then the sibling's. `node_features` has the features that
  /// each of them may use, or nothing where they may use all of the tree's.
  virtual std::vector<found_split> search(std::span<const std::uint8_t> node_features) = 0;

  /// A kept histogram.
  virtual std::vector<sums> read(std::int32_t slot) = 0;
};

struct tree_setup {
  std::uint32_t output = 0;
  fixed_scale scale = {};
  split_rules rules = {};
  std::vector<std::uint8_t> uses_feature = {};
};

/// One step of a radix select among a leaf's residuals, for two keys at once.
struct residual_search {
  static constexpr unsigned digit_bits = 8;
  static constexpr unsigned digits = 1U << digit_bits;
  static constexpr std::size_t places = std::size_t{2} * digits;

  std::int32_t leaf;
  std::uint32_t prefixes[2] = {};  ///< The keys' bits above the digit that is sought.

  /// Where among its `places` a residual counts, if at all. Equal prefixes share the first half.
  TWINFOLD_HOST_DEVICE int place_of(float residual, unsigned shift) const {
    const std::uint32_t key = key_of(residual) >> shift;
    const auto digit = static_cast<int>(key % digits);
    return key / digits == prefixes[0]   ? digit
           : key / digits == prefixes[1] ? digit + static_cast<int>(digits)
                                         : -1;
  }
};

class lambda_gradients;

/// One rank's training rows, binned. Arrays that pass through here are on the host.
class backend {
 public:
  virtual ~backend() = default;

  virtual trees::histograms& histograms() = 0;

  virtual largest_terms largest(quantity of) = 0;
  virtual sums sum(quantity of, fixed_scale scale) = 0;

  /// One for each output.
  virtual void fill_margins(std::span<const float> values) = 0;
  /// These two have the layout of `scored_rows::margins`.
  virtual void set_margins(std::span<const float> values) = 0;
  virtual std::span<const float> margins(std::vector<float>& copy) = 0;

  virtual std::vector<std::uint64_t> hash_rows() = 0;
  /// From then on, gradients are zero outside a round's sample.
  virtual void set_sample_keys(std::vector<std::uint64_t> keys) = 0;

  /// For one tree. Within a round, the outputs come in order.
  virtual largest_terms compute_gradients(output_loss loss, row_sample sample) = 0;
  virtual largest_terms compute_lambdas(lambda_gradients& pairs, unsigned round,
                                        row_sample sample) = 0;
  virtual largest_terms set_gradients(std::span<const gradient> given, row_sample sample) = 0;

  /// Puts all rows in the root.
  virtual void start_tree(const tree_setup& setup) = 0;
  /// Hands the rows of `parents`, which are of one depth, to their children. The batches that
  /// follow are of those children.
  virtual void partition(const binned_tree& tree, std::span<const std::int32_t> parents) = 0;
  /// Adds the hessian of each row of the searches' leaves, which hold their rows, to its place.
  virtual std::vector<std::int64_t> weigh_residuals(const binned_tree& tree,
                                                    std::span<const residual_search> searches,
                                                    unsigned shift) = 0;
  /// Adds the leaves to the margins. A node whose children are leaves need not be partitioned.
  virtual void finish_tree(const binned_tree& tree) = 0;
};

/// What it refers to outlives the backend.
struct backend_setup {
  examples rows;
  const bin_layout& layout;
  objective goal;
  std::uint32_t outputs;
  std::size_t slots;
  executor host;
  listed_cells sparse = {};  ///< Of `rows.sparse_features`, on the host.
};

std::unique_ptr<array_reader> make_cpu_reader(const executor& on);
std::unique_ptr<array_reader> make_gpu_reader(const executor& on);
std::unique_ptr<backend> make_cpu_backend(const executor& on, const backend_setup& setup);
std::unique_ptr<backend> make_gpu_backend(const executor& on, const backend_setup& setup);

}  // namespace twinfold::trees
