// Path-dependent TreeSHAP (Lundberg et al., 2020), as an integral.
//
// On the path to a leaf, a feature has a share z of the training weight, and o is 1 if the row
// passes all its tests, or else 0. Shapley's weights are Beta integrals, so the leaf gives a
// feature its value times (o - z) times the integral, for t from 0 to 1, of the product of z + (o -
// z) t over the other features. That is a polynomial, for which Gauss-Legendre quadrature is exact.
//
// As in Linear TreeSHAP (Yu et al., 2022), the product is made on the way down and the leaves are
// summed on the way up. An edge's factors take one of three values, found beforehand, so a row
// needs no division and no branch, and many rows go through a tree side by side.
#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "trees/predict/forest.hpp"

namespace twinfold::trees {

/// The points of one pass over a tree. A tree with paths of over twice as many features has more.
inline constexpr unsigned shap_points = 4;

/// An edge, in depth-first order. Its level is the depth of the node that it leads to.
struct alignas(16) shap_edge {
  flat_node test;  ///< Its `left` is 1 in an edge to the right, and otherwise 0.
  /// For a row that follows the feature's edges here, that leaves them here, or that left before.
  float factors[3][shap_points];
  float credits[2][shap_points];  ///< For the first two of those.
  float leaf_value;
  std::uint32_t level;
  std::uint32_t earlier_level;  ///< Of the last edge above with the same feature, or 0.
  /// The edges that end with this one: none unless it leads to a leaf.
  std::uint32_t endings;
};

struct shap_plan {
  /// The passes over the trees of each output.
  std::vector<shap_edge> edges;
  std::vector<std::size_t> output_starts = {0};
  std::vector<float> biases;  ///< By output, the trees' mean.
  std::uint32_t levels = 1;
};

/// `flat` is of the same trees, and its numbers for the features are used.
shap_plan plan_shap(std::span<const tree> trees, const forest& flat, std::uint32_t outputs);

/// What to explain, and where. The forest's features are renumbered.
struct shap_call {
  const shap_plan& plan;
  const forest& flat;
  std::span<const std::uint32_t> used;  ///< The model's number for each of the forest's features.
  /// Of all features; or, where it is as narrow as `used`, of those alone.
  matrix_view<const float> features;
  std::size_t model_width;
  /// By row and output, `model_width` values and a bias. Only the used features' are written.
  float* results;
};

/// On the calling thread.
void explain(const shap_call& call);

}  // namespace twinfold::trees
