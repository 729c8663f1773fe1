#include "trees/train/leaf_quantiles.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace twinfold::trees {
namespace {

constexpr unsigned key_digits = residual_search::digits;
constexpr std::size_t leaves_at_once = 2048;

/// The weights that the running sum must reach at the lower and at the upper of the two residuals.
std::array<std::int64_t, 2> weights_to_reach(std::int64_t total, double quantile) {
  // So that 0.1 of ten equal rows is one row, though no double is 0.1.
  const double slack = static_cast<double>(total) * 0x1p-45;
  const double exact = static_cast<double>(total) * quantile;
  const auto above = [&](double weight) {
    return std::min(static_cast<std::int64_t>(std::max(weight, 0.0)) + 1, total);
  };
  return {above(exact - slack), above(exact + slack)};
}

void select_residuals(backend& rows, const binned_tree& tree, std::span<residual_search> searches,
                      double quantile, communicator& ranks, std::span<double> values) {
  std::vector<std::array<std::int64_t, 2>> to_reach(searches.size());
  for (unsigned shift = 32; shift != 0;) {
    const bool is_first = shift == 32;
    shift -= residual_search::digit_bits;
    std::vector<std::int64_t> weights = rows.weigh_residuals(tree, searches, shift);
    ranks.reduce(weights, communicator::operation::sum);
    for (std::size_t i = 0; i < searches.size(); ++i) {
      const std::int64_t* of_leaf = &weights[i * residual_search::places];
      if (is_first)
        to_reach[i] = weights_to_reach(std::reduce(of_leaf, of_leaf + key_digits), quantile);
      std::uint32_t* prefixes = searches[i].prefixes;
      const bool is_shared = prefixes[0] == prefixes[1];
      for (std::size_t side = 0; side < 2; ++side) {
        const std::int64_t* by_digit = of_leaf + (is_shared ? 0 : side * key_digits);
        unsigned digit = 0;
        while (by_digit[digit] < to_reach[i][side]) to_reach[i][side] -= by_digit[digit++];
        prefixes[side] = prefixes[side] * key_digits + digit;
      }
    }
  }
  for (std::size_t i = 0; i < searches.size(); ++i)
    if (const auto& [leaf, keys] = searches[i]; to_reach[i][0] != 0)
      values[leaf] = (double{value_of(keys[0])} + value_of(keys[1])) / 2;
}

}  // namespace

std::vector<double> find_leaf_quantiles(backend& rows, const binned_tree& tree, double quantile,
                                        communicator& ranks) {
  std::vector<residual_search> searches;
  for (std::int32_t node = 0; node < std::ssize(tree.nodes); ++node)
    if (tree.nodes[node].left == binned_node::leaf) searches.push_back({node});
  std::vector<double> values(tree.nodes.size());
  for (std::size_t first = 0; first < searches.size(); first += leaves_at_once)
    select_residuals(
        rows, tree,
        std::span(searches).subspan(first, std::min(leaves_at_once, searches.size() - first)),
        quantile, ranks, values);
  return values;
}

}  // namespace twinfold::trees
