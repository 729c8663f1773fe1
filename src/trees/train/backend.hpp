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
#include "trees/objective.hpp"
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
  /// How many of a matrix's columns to sort at once, in about the memory that its bins will take.
  virtual std::size_t columns_per_sort(matrix_view<const float> cells) const = 0;
  virtual std::unique_ptr<sorted_columns> sort(matrix_view<const float> cells,
                                               feature_range columns) = 0;
};

/// Rows with their margins.
class scores {
 public:
  virtual ~scores() = default;

  virtual largest_terms largest(quantity of) = 0;
  virtual sums sum(quantity of, fixed_scale scale) = 0;
};

/// A node whose histogram is built from its rows, and perhaps its sibling.
struct sibling_pair {
  static constexpr std::int32_t none = -1;

  std::int32_t node;
  std::int32_t slot;
  /// The parent's histogram, which becomes the sibling's.
  std::int32_t sibling_slot = none;
};

/// Numbered slots, each with `most_bins` sums for every feature. A batch of nodes is built, may be
/// summed across ranks, and is subtracted and searched. A device may put work off, and join steps.
class histograms {
 public:
  virtual ~histograms() = default;

  /// Starts a batch. Unless `is_kept`, its slots hold nothing after the search.
  virtual void build(std::span<const sibling_pair> batch, bool is_kept) = 0;

  /// Gives the built histograms to the host, range by range and in each pair by pair.
  /// The ranges adjoin, and cover all features.
  virtual void export_built(std::span<const feature_range> ranges, sums* out) = 0;
  /// Sets `features` of the built histograms to the sum of `parts`, each laid out as one range is
  /// above. The rest of the batch's steps are for those features alone.
  virtual void import_built(feature_range features, std::span<const sums* const> parts) = 0;

  virtual void subtract() = 0;

  /// Two for each pair: the built node's, then the sibling's.
  virtual std::vector<split> search() = 0;

  /// A kept histogram.
  virtual std::vector<sums> read(std::int32_t slot) = 0;
};

/// A node as a device follows it. The root is 0, and a right child comes after its left.
struct binned_node {
  static constexpr std::int32_t leaf = -1;

  std::int32_t left = leaf;
  std::uint32_t feature = 0;
  float value = 0;
  std::uint32_t depth = 0;
  bin_set right_bins = {};
};

struct tree_setup {
  std::uint32_t output = 0;
  fixed_scale scale = {};
  split_rules rules = {};
  std::vector<std::uint8_t> uses_feature = {};
};

/// One rank's training rows, binned.
class backend {
 public:
  virtual ~backend() = default;

  virtual trees::scores& scores() = 0;
  virtual trees::histograms& histograms() = 0;

  /// One for each output.
  virtual void fill_margins(std::span<const float> values) = 0;

  virtual std::vector<std::uint64_t> hash_rows() = 0;
  /// From then on, gradients are zero outside a round's sample.
  virtual void set_sample_keys(std::vector<std::uint64_t> keys) = 0;

  /// For all outputs.
  virtual largest_terms compute_gradients(row_sample sample) = 0;

  /// Puts all rows in the root.
  virtual void start_tree(const tree_setup& setup) = 0;
  /// Hands the rows of `parents`, which are of one depth, to their children.
  virtual void partition(std::span<const binned_node> tree,
                         std::span<const std::int32_t> parents) = 0;
  /// Adds the leaves to the margins. A node whose children are leaves need not be partitioned.
  virtual void finish_tree(std::span<const binned_node> tree) = 0;
};

struct backend_setup {
  examples rows;
  std::span<const feature_bins> bins;
  objective goal;
  std::uint32_t outputs;
  std::size_t slots;
};

std::unique_ptr<array_reader> make_cpu_reader(const executor& on);
std::unique_ptr<array_reader> make_gpu_reader(const executor& on);
std::unique_ptr<backend> make_cpu_backend(const executor& on, const backend_setup& setup);
std::unique_ptr<backend> make_gpu_backend(const executor& on, const backend_setup& setup);

}  // namespace twinfold::trees
