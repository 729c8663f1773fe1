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

  void partition(const binned_tree& tree, std::span<const std::int32_t> parents);

  /// Adds each row's leaf to its margin, and puts all rows back in the root.
  void finish_tree(const binned_tree& tree, float* margins);

 private:
  struct range {
    std::uint16_t begin;
    std::uint16_t end;
  };

  void reset(std::size_t shard);
  /// The bytes that `sides_of` turns into the sides of these rows, by their offsets.
  const std::uint8_t* bytes_for(const binned_tree& tree, const binned_node& node, row_list rows,
                                std::size_t worker_index);

  workers threads_;
  const binned_matrix& bins_;
  std::size_t rows_;
  std::size_t shard_rows_;
  large_array<std::uint16_t> offsets_;
  std::vector<std::uint16_t> spare_;        // A shard's worth for each worker index.
  std::vector<std::uint8_t> found_sides_;   // The same.
  std::vector<std::vector<range>> ranges_;  // By shard and node.
  std::vector<bool> holds_rows_ = {true};   // By node.
};

}  // namespace twinfold::trees
