#include "trees/predict/shap.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "twinfold/core/detail/bits.hpp"

namespace twinfold::trees {
namespace {

struct quadrature_point {
  double t;
  double weight;
};

/// From 0 to 1, by Newton's method on Legendre's recurrence.
std::vector<quadrature_point> gauss_legendre(std::size_t count) {
  constexpr int newton_steps = 8;
  const auto n = static_cast<double>(count);
  std::vector<quadrature_point> points;
  for (std::size_t i = 0; i < count; ++i) {
    double x = std::cos(std::numbers::pi * (static_cast<double>(i) + 0.75) / (n + 0.5));
    double slope = 0;
    for (int step = 0; step < newton_steps; ++step) {
      double before = 1;
      double value = x;
      for (std::size_t degree = 2; degree <= count; ++degree) {
        const auto k = static_cast<double>(degree);
        before = std::exchange(value, ((2 * k - 1) * x * value - (k - 1) * before) / k);
      }
      slope = n * (x * value - before) / (x * x - 1);
      x -= value / slope;
    }
    points.push_back({(1 + x) / 2, 1 / ((1 - x * x) * slope * slope)});
  }
  return points;
}

/// An edge with the shares that its factors come from.
struct weighed_edge {
  shap_edge edge;
  double share;         ///< Of its parent's weight.
  double share_before;  ///< That of the feature's edges above, together.
};

struct walked_tree {
  std::vector<weighed_edge> edges;
  std::size_t most_features = 0;  ///< On a path.
  double mean = 0;
};

walked_tree walk_edges(const tree& whole, const flat_node* tests) {
  struct step {
    std::int32_t node;
    std::uint32_t feature = 0;
    double feature_share = 1;
    double reach = 1;
    std::size_t features = 0;
    int children_done = 0;
  };
  walked_tree walked;
  for (std::vector<step> path = {{0}}; !path.empty();) {
    const step from = path.back();
    const tree_node& parent = whole.nodes[from.node];
    if (parent.is_leaf()) walked.mean += from.reach * parent.value;
    if (parent.is_leaf() || from.children_done == 2) {
      path.pop_back();
      if (!path.empty()) ++walked.edges.back().edge.endings;
      continue;
    }
    const std::int32_t child = parent.left + path.back().children_done++;
    const double both =
        double{whole.nodes[parent.left].hessian} + whole.nodes[parent.left + 1].hessian;
    const double share = both > 0 ? std::clamp(whole.nodes[child].hessian / both, 0.0, 1.0) : 0.5;
    shap_edge edge = {};
    edge.test = tests[from.node];
    edge.leaf_value = whole.nodes[child].value;
    edge.level = edge.earlier_level = static_cast<std::uint32_t>(path.size());
    edge.test.left = child - parent.left;
    while (--edge.earlier_level != 0 && path[edge.earlier_level].feature != parent.feature) {
    }
    const double before = path[edge.earlier_level].feature_share;
    walked.edges.push_back({edge, share, before});
    path.push_back({child, parent.feature, before * share, from.reach * share,
                    from.features + (edge.earlier_level == 0 ? 1 : 0)});
    walked.most_features = std::max(walked.most_features, path.back().features);
  }
  return walked;
}

// An edge replaces its feature's earlier term of the product, and takes back the credit that the
// earlier edge will give for the leaves below.
shap_edge with_factors(const weighed_edge& weighed, std::span<const quadrature_point> points) {
  shap_edge edge = weighed.edge;
  const double z_before = weighed.share_before;
  const double z = z_before * weighed.share;
  for (unsigned i = 0; i < shap_points; ++i) {
    const auto [t, weight] = points[i];
    const double term = z + (1 - z) * t;
    const double term_before = z_before + (1 - z_before) * t;
    const double credit_before = (1 - z_before) / term_before;
    edge.factors[0][i] = static_cast<float>(term / term_before);
    edge.factors[1][i] = static_cast<float>(z * (1 - t) / term_before);
    edge.factors[2][i] = static_cast<float>(weighed.share);
    edge.credits[0][i] = static_cast<float>(weight * ((1 - z) / term - credit_before));
    edge.credits[1][i] = static_cast<float>(weight * (-1 / (1 - t) - credit_before));
  }
  return edge;
}

}  // namespace

shap_plan plan_shap(std::span<const tree> trees, const forest& flat, std::uint32_t outputs) {
  std::vector<std::vector<std::size_t>> by_output(outputs);
  for (std::size_t i = 0; i < trees.size(); ++i) by_output[trees[i].output].push_back(i);
  shap_plan plan;
  plan.edges.reserve(flat.nodes.size());
  std::map<std::size_t, std::vector<quadrature_point>> rules;
  for (const std::vector<std::size_t>& own : by_output) {
    double bias = 0;
    for (const std::size_t i : own) {
      const walked_tree walked = walk_edges(trees[i], &flat.nodes[flat.trees[i].root]);
      bias += walked.mean;
      plan.levels = std::max(plan.levels, flat.trees[i].depth + 1);
      const std::size_t count =
          shap_points * detail::divide_up(walked.most_features, std::size_t{2} * shap_points);
      std::vector<quadrature_point>& points = rules[count];
      if (points.empty()) points = gauss_legendre(count);
      for (std::size_t first = 0; first < count; first += shap_points)
        for (const weighed_edge& each : walked.edges)
          plan.edges.push_back(with_factors(each, std::span(points).subspan(first)));
    }
    plan.biases.push_back(static_cast<float>(bias));
    plan.output_starts.push_back(plan.edges.size());
  }
  return plan;
}

}  // namespace twinfold::trees
