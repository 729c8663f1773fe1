#include "trees/predict/predictor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "trees/predict/link.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::trees {

std::span<const tree> trees_in(const model::body& trained, round_range rounds) {
  const std::size_t step = trained.trees_per_round();
  const std::size_t all = detail::divide_up(trained.trees.size(), step);
  const std::size_t end = rounds.end == 0 ? all : rounds.end;
  if (end > all || (rounds.begin >= end && rounds.begin != 0))
    throw usage_error(fmt::format("--iteration-range cannot be from {} to {} in a model of {}",
                                  rounds.begin, rounds.end, detail::counted(all, "round")),
                      "Give the first round, counted from 0, and the one after the last.");
  return std::span(trained.trees)
      .first(std::min(end * step, trained.trees.size()))
      .subspan(rounds.begin * step);
}

predictor::predictor(const model::body& trained, prediction kind, round_range rounds,
                     bool has_base_margins, bool is_sparse)
    : trained_(trained), kind_(kind), flat_(&trained.flat), starts_(trained.outputs()) {
  const std::span<const tree> trees = trees_in(trained, rounds);
  const bool renumbers = is_sparse || kind == prediction::contributions;
  if (renumbers || trees.size() != trained.trees.size()) flat_ = &(own_ = flatten(trees));
  if (renumbers) used_ = renumber_features(own_);
  // The first round's trees hold the intercepts, which a base margin replaces.
  if ((rounds.begin == 0) == has_base_margins)
    for (std::size_t i = 0; i < trained.intercepts.size(); ++i)
      starts_[i] = has_base_margins ? -trained.intercepts[i] : trained.intercepts[i];
  if (kind != prediction::contributions) return;
  shap_ = plan_shap(trees, own_, outputs());
  std::ranges::transform(starts_, shap_.biases, starts_.begin(), std::plus());
}

void predictor::on_this_thread(const predicted_rows& rows) const {
  if (kind_ == prediction::leaves) return find_leaves(*flat_, rows.features, rows.results);
  const std::size_t count = rows.features.rows;
  const std::uint32_t width = outputs();
  const std::size_t step = results_per_row() / width;
  if (step != 1) std::fill_n(rows.results, count * width * step, 0.0F);
  for (std::size_t row = 0, at = 0; row < count; ++row)
    for (std::size_t output = 0; output < width; ++output, ++at)
      rows.results[(at + 1) * step - 1] = starting_margin(starts_[output], rows.base_margins, at);
  if (kind_ == prediction::contributions) return explain(explanation_of(rows));
  add_leaves(*flat_, width, rows.features, rows.results);
  for (std::size_t row = 0; row < count; ++row)
    apply_link(link(), rows.results + row * width, width);
}

}  // namespace twinfold::trees
