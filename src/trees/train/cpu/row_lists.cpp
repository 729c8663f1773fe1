#include "trees/train/cpu/row_lists.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "trees/train/cpu/vector_loops.hpp"

namespace twinfold::trees {
namespace {

sides sides_of(const bin_set& right_bins) {
  sides table;
  for (unsigned bin = 0; bin < most_bins; bin += 8) {
    // Each byte keeps its own bit of the eight, which the sum then carries to its top.
    const detail::word bits = detail::in_every_byte(right_bins.words[bin / 32] >> bin % 32 & 0xFF);
    const detail::word spread =
        ((bits & 0x8040201008040201) + detail::in_every_byte(0x7F)) >> 7 & detail::in_every_byte(1);
    std::memcpy(&table[bin], &spread, sizeof spread);
  }
  return table;
}

}  // namespace

row_lists::row_lists(const workers& threads, const binned_matrix& bins, std::size_t rows)
    : threads_(threads),
      bins_(bins),
      rows_(rows),
      shard_rows_(std::clamp<std::size_t>(rows / (4 * threads.size()) + 1, 2048, 32768)),
      offsets_(rows),
      spare_(threads.size() * shard_rows_),
      ranges_(detail::divide_up(rows, shard_rows_)) {
  threads_.for_each(shards(), [&](std::size_t shard, std::size_t) { reset(shard); });
}

void row_lists::reset(std::size_t shard) {
  const auto count = static_cast<std::uint16_t>(std::min(shard_rows_, rows_ - shard * shard_rows_));
  std::uint16_t* offsets = offsets_.data() + shard * shard_rows_;
  std::iota(offsets, offsets + count, std::uint16_t{0});
  ranges_[shard].assign(1, {0, count});
}

void row_lists::partition(std::span<const binned_node> tree,
                          std::span<const std::int32_t> parents) {
  std::vector<sides> tables;
  tables.reserve(parents.size());
  holds_rows_.resize(tree.size());
  for (const std::int32_t parent : parents) {
    tables.push_back(sides_of(tree[parent].right_bins));
    holds_rows_[parent] = false;
    holds_rows_[tree[parent].left] = holds_rows_[tree[parent].left + 1] = true;
  }
  threads_.for_each(shards(), [&](std::size_t shard, std::size_t worker_index) {
    const std::size_t first = shard * shard_rows_;
    std::vector<range>& ranges = ranges_[shard];
    ranges.resize(tree.size());
    for (std::size_t i = 0; i < parents.size(); ++i) {
      const binned_node& node = tree[parents[i]];
      const auto [begin, end] = ranges[parents[i]];
      const auto middle = static_cast<std::uint16_t>(
          begin + partition_rows({offsets_.data() + first + begin, offsets_.data() + first + end},
                                 bins_.column(node.feature) + first, tables[i],
                                 &spare_[worker_index * shard_rows_]));
      ranges[node.left] = {begin, middle};
      ranges[node.left + 1] = {middle, end};
    }
  });
}

void row_lists::finish_tree(std::span<const binned_node> tree, float* margins, std::size_t stride) {
  struct last_step {
    std::int32_t node;
    std::array<float, 2> values;
    sides goes_right;
  };
  std::vector<last_step> steps;
  for (std::size_t i = 0; i < holds_rows_.size(); ++i) {
    if (!holds_rows_[i]) continue;
    const binned_node& node = tree[i];
    steps.push_back({static_cast<std::int32_t>(i),
                     node.left == binned_node::leaf
                         ? std::array{node.value, node.value}
                         : std::array{tree[node.left].value, tree[node.left + 1].value},
                     sides_of(node.right_bins)});
  }
  threads_.for_each(shards(), [&](std::size_t shard, std::size_t) {
    for (const last_step& step : steps) {
      const row_list rows = of(step.node, shard);
      const std::uint8_t* column = bins_.column(tree[step.node].feature) + rows.first;
      float* own = margins + rows.first * stride;
      for (const std::size_t row : rows.offsets)
        own[row * stride] += step.values[step.goes_right[column[row]]];
    }
    reset(shard);
  });
  holds_rows_ = {true};
}

}  // namespace twinfold::trees
