#include "trees/train/scored_set.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cluster/collectives.hpp"
#include "trees/predict/predict_rows.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::trees {
namespace {

void transpose(matrix_view<const float> from, float* to) {
  for (std::size_t row = 0; row < from.rows; ++row)
    for (std::size_t column = 0; column < from.width; ++column)
      to[column * from.rows + row] = from.data[row * from.width + column];
}

}  // namespace

scored_set::scored_set(const training_run& run, array_reader& reader, const examples& rows,
                       const char* role)
    : run_(run), role_(role), rows_(rows), margins_(rows.targets.size() * run.model.outputs()) {
  rows_.targets = reader.on_host(rows.targets, targets_copy_);
  rows_.weights = reader.on_host(rows.weights, weights_copy_);
}

void scored_set::follow_model(array_reader& reader) {
  auto& [cells, count, width] = rows_.features;
  if (!rows_.sparse_features) cells = reader.on_host({cells, count * width}, features_copy_).data();
  const std::vector<float>& intercepts = run_.model.intercepts;
  for (std::size_t i = 0; i < rows_.base_margins.size(); ++i)
    margins_[i] = rows_.base_margins[i] - intercepts[i % intercepts.size()];
  if (!run_.model.trees.empty()) add(run_.model.trees);
}

void scored_set::add(std::span<const tree> trees) {
  add_trees(run_.host, trees, run_.model.outputs(), {rows_.features, rows_.sparse_features},
            margins_.data());
}

void scored_set::read_margins(backend& device) {
  std::vector<float> copy;
  transpose({device.margins(copy).data(), run_.model.outputs(), rows_.targets.size()},
            margins_.data());
}

void scored_set::write_margins(backend& device) const {
  std::vector<float> by_output(margins_.size());
  transpose({margins_.data(), rows_.targets.size(), run_.model.outputs()}, by_output.data());
  device.set_margins(by_output);
}

void scored_set::check_targets(const metric& wanted) const {
  using enum metric_kind;
  const bool has_exp_gain = wanted.kind == ndcg && run_.options.ndcg_exp_gain;
  const bool is_binary =
      wanted.kind == auc || wanted.kind == pr_auc || wanted.kind == map || wanted.kind == error;
  if (is_classifier(run_.model.goal) || (!has_exp_gain && !is_binary)) return;
  const cell_rule rule{0, is_binary ? 1 : most_exp_gain_relevance, true};
  detail::fail_together(run_.ranks, [&] {
    for (const float target : rows_.targets)
      if (!rule.allows(target))
        throw input_error(
            {},
            fmt::format("a {} row has the target {}, and the metric {} takes whole "
                        "numbers from 0 to {}",
                        role_, target, wanted.name, rule.most),
            is_binary ? "Choose another --eval-metric." : "Give --ndcg-exp-gain false.");
  });
}

metric_value scored_set::measure(const metric& wanted) {
  check_targets(wanted);
  const judged_rows judged{
      rows_,           {margins_.data(), rows_.targets.size(), run_.model.outputs()},
      run_.model.goal, run_.options,
      role_,           workers(run_.host),
      run_.ranks};
  double value = 0;
  if (wanted.is_by_query()) {
    if (std::vector<std::uint64_t> no_hashes; !queries_)
      queries_.emplace(judged.threads, rows_, no_hashes, run_.ranks);
    value = mean_query_score(wanted, judged, *queries_);
  } else {
    value = (wanted.is_maximised() ? area_under_curve : mean_row_loss)(wanted, judged);
  }
  if (std::isnan(value))
    throw input_error(
        {}, fmt::format("the metric {} has no finite value on the {} rows", wanted.name, role_),
        wanted.is_maximised()
            ? "It needs rows of two classes."
            : "A target or a prediction is out of its range. Choose another --eval-metric.");
  return {wanted.name, value, wanted.is_maximised()};
}

}  // namespace twinfold::trees
