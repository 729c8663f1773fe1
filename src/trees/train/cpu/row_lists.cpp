#include "trees/train/cpu/row_lists.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "trees/train/cpu/vector_loops.hpp"

namespace twinfold::trees {
namespace {

sides sides_of(const binned_tree& tree, const binned_node& node, const binned_matrix& bins) {
  sides table = {};
  if (!bins.is_narrow(node.column)) {
    table[1] = 1;
  } else if (node.right_count != binned_node::by_set) {
    std::fill_n(&table[node.first_right], std::min(node.right_count, byte_bins - node.first_right),
                1);
  } else {
    for (unsigned bin = 0; bin < bins.layout().columns[node.column].count; ++bin)
      table[bin] = node.goes_right(bin, tree.sets.data()) ? 1 : 0;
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
      found_sides_(spare_.size()),
      ranges_(detail::divide_up(rows, shard_rows_)) {
  threads_.for_each(shards(), [&](std::size_t shard, std::size_t) { reset(shard); });
}

void row_lists::reset(std::size_t shard) {
  const auto count = static_cast<std::uint16_t>(std::min(shard_rows_, rows_ - shard * shard_rows_));
  std::uint16_t* offsets = offsets_.data() + shard * shard_rows_;
  std::iota(offsets, offsets + count, std::uint16_t{0});
  ranges_[shard].assign(1, {0, count});
}

const std::uint8_t* row_lists::bytes_for(const binned_tree& tree, const binned_node& node,
                                         row_list rows, std::size_t worker_index) {
  if (bins_.is_narrow(node.column)) return bins_.narrow().column(node.column) + rows.first;
  std::uint8_t* found = &found_sides_[worker_index * shard_rows_];
  const auto find = [=, sets = tree.sets.data()](auto bin_of) {
    for (const std::size_t row : rows.offsets)
      found[row] = node.goes_right(bin_of(row), sets) ? 1 : 0;
  };
  if (bins_.is_sparse())
    find([=, listed = bins_.listed(), column = bins_.layout().columns[node.column]](
             std::size_t row) { return listed.bin(rows.first + row, node.column, column); });
  else
    find([bins = bins_.wide().column(node.column) + rows.first](std::size_t row) {
      return bins[row];
    });
  return found;
}

void row_lists::partition(const binned_tree& tree, std::span<const std::int32_t> parents) {
  std::vector<sides> tables;
  tables.reserve(parents.size());
  holds_rows_.resize(tree.nodes.size());
  for (const std::int32_t parent : parents) {
    const binned_node& node = tree.nodes[parent];
    tables.push_back(sides_of(tree, node, bins_));
    holds_rows_[parent] = false;
    holds_rows_[node.left] = holds_rows_[node.left + 1] = true;
  }
  threads_.for_each(shards(), [&](std::size_t shard, std::size_t worker_index) {
    std::uint16_t* offsets = offsets_.data() + shard * shard_rows_;
    std::vector<range>& ranges = ranges_[shard];
    ranges.resize(tree.nodes.size());
    for (std::size_t i = 0; i < parents.size(); ++i) {
      const binned_node& node = tree.nodes[parents[i]];
      const auto [begin, end] = ranges[parents[i]];
      const auto middle = static_cast<std::uint16_t>(
          begin + partition_rows({offsets + begin, offsets + end},
                                 bytes_for(tree, node, of(parents[i], shard), worker_index),
                                 tables[i], &spare_[worker_index * shard_rows_]));
      ranges[node.left] = {begin, middle};
      ranges[node.left + 1] = {middle, end};
    }
  });
}

void row_lists::finish_tree(const binned_tree& tree, float* margins) {
  std::vector<std::pair<std::int32_t, sides>> holders;
  for (std::int32_t i = 0; i < std::ssize(holds_rows_); ++i)
    if (holds_rows_[i]) holders.emplace_back(i, sides_of(tree, tree.nodes[i], bins_));
  threads_.for_each(shards(), [&](std::size_t shard, std::size_t worker_index) {
    for (const auto& [number, goes_right] : holders) {
      const binned_node node = tree.nodes[number];
      const row_list rows = of(number, shard);
      float* own = margins + rows.first;
      if (node.left == binned_node::leaf) {
        for (const std::size_t row : rows.offsets) own[row] += node.value;
        continue;
      }
      const std::array values = {tree.nodes[node.left].value, tree.nodes[node.left + 1].value};
      const std::uint8_t* bytes = bytes_for(tree, node, rows, worker_index);
      for (const std::size_t row : rows.offsets) own[row] += values[goes_right[bytes[row]]];
    }
    reset(shard);
  });
  holds_rows_ = {true};
}

}  // namespace twinfold::trees
