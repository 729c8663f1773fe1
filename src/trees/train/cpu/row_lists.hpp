// Which rows are in which node. The rows are cut into shards, and each shard keeps its own lists:
// one thread partitions it in place and in its cache, and a row's number takes two bytes.
#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "trees/train/backend.hpp"
#include "trees/train/cpu/binned_matrix.hpp"

namespace twinfold::trees {

/// Rows by their distance from `first`, ascending.
struct row_list {
  std::size_t first;
  std::span<const std::uint16_t> offsets;
};

class row_lists {
 public:
  row_lists(const workers& threads, const binned_matrix& bins, std::size_t rows);

  std::size_t shards() const { return ranges_.size(); }
  row_list of(std::int32_t node, std::size_t shard) const {
    const range part = ranges_[shard][node];
    const std::uint16_t* offsets = offsets_.data() + shard * shard_rows_;
    return {shard * shard_rows_, {offsets + part.begin, offsets + part.end}};
  }

  void partition(std::span<const binned_node> tree, std::span<const std::int32_t> parents);

  /// Adds each row's leaf to `margins[row * stride]`, and puts all rows back in the root.
  void finish_tree(std::span<const binned_node> tree, float* margins, std::size_t stride);

 private:
  struct range {
    std::uint16_t begin;
    std::uint16_t end;
  };

  void reset(std::size_t shard);

  workers threads_;
  const binned_matrix& bins_;
  std::size_t rows_;
  std::size_t shard_rows_;
  large_array<std::uint16_t> offsets_;
  std::vector<std::uint16_t> spare_;        // A shard's worth for each worker index.
  std::vector<std::vector<range>> ranges_;  // By shard and node.
  std::vector<bool> holds_rows_ = {true};   // By node.
};

}  // namespace twinfold::trees
