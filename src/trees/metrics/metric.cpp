#include "trees/metrics/metric.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/text.hpp"
#include "trees/loss_parameters.hpp"
#include "trees/model/objectives.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::trees {
namespace {

constexpr std::pair<std::string_view, metric_kind> metric_names[] = {
    {"rmse", metric_kind::rmse},
    {"rmsle", metric_kind::rmsle},
    {"mae", metric_kind::mae},
    {"mape", metric_kind::mape},
    {"mphe", metric_kind::pseudo_huber},
    {"quantile", metric_kind::pinball},
    {"logloss", metric_kind::log_loss},
    {"mlogloss", metric_kind::log_loss},
    {"error", metric_kind::error},
    {"merror", metric_kind::error},
    {"poisson-deviance", metric_kind::poisson_deviance},
    {"poisson-nloglik", metric_kind::poisson_likelihood},
    {"gamma-deviance", metric_kind::gamma_deviance},
    {"gamma-nloglik", metric_kind::gamma_likelihood},
    {"tweedie-nloglik", metric_kind::tweedie_likelihood},
    {"auc", metric_kind::auc},
    {"aucpr", metric_kind::pr_auc},
    {"ndcg", metric_kind::ndcg},
    {"map", metric_kind::map}};

[[noreturn]] void refuse_metric(const std::string& name) {
  std::string known;
  for (const auto& [text, kind] : metric_names)
    known.append(known.empty() ? "" : ", ").append(text);
  throw usage_error(fmt::format("--eval-metric cannot be {}", detail::quote_for_message(name)),
                    fmt::format("Give it one of {}; or like error@0.7, ndcg@10 or "
                                "tweedie-nloglik@1.2.",
                                known));
}

double default_parameter(metric_kind kind, const train_options& options) {
  switch (kind) {
    case metric_kind::error: return 0.5;
    case metric_kind::pseudo_huber: return huber_slope_of(options);
    case metric_kind::tweedie_likelihood: return tweedie_power_of(options);
    default: return UINT32_MAX;
  }
}

bool takes_parameter(const metric& made, double value) {
  if (made.is_by_query()) return value >= 1 && value <= UINT32_MAX && value == std::floor(value);
  if (made.kind == metric_kind::tweedie_likelihood) return value >= 1 && value < 2;
  return made.name.starts_with("error") && std::isfinite(value);
}

}  // namespace

metric parse_metric(const std::string& name, const train_options& options) {
  const bool has_dash = name.ends_with('-');
  const std::string_view text = std::string_view(name).substr(0, name.size() - (has_dash ? 1 : 0));
  const std::size_t at = text.find('@');
  const auto* found = std::ranges::find(metric_names, text.substr(0, at),
                                        &std::pair<std::string_view, metric_kind>::first);
  if (found == std::end(metric_names)) refuse_metric(name);
  metric made{name, found->second, default_parameter(found->second, options), has_dash};
  if (has_dash && !made.is_by_query()) refuse_metric(name);
  if (at == std::string_view::npos) return made;
  const auto [end, failure] = std::from_chars(text.begin() + at + 1, text.end(), made.parameter);
  if (failure != std::errc{} || end != text.end() || !takes_parameter(made, made.parameter))
    refuse_metric(name);
  return made;
}

metric own_metric(objective goal, const train_options& options) {
  std::string name(names_of(goal).own_metric);
  if (goal == objective::tweedie) name += fmt::format("@{}", tweedie_power_of(options));
  if (is_ranking(goal) && options.lambdarank_pair_method == pair_method::topk)
    name += fmt::format("@{}", pairs_per_sample(options));
  return parse_metric(name, options);
}

std::vector<metric> asked_metrics(objective goal, const train_options& options) {
  std::vector<metric> all;
  for (const std::string& name : options.eval_metrics) {
    const metric& made = all.emplace_back(parse_metric(name, options));
    const bool is_of_classes = made.kind == metric_kind::log_loss ||
                               made.kind == metric_kind::error || made.kind == metric_kind::auc ||
                               made.kind == metric_kind::pr_auc;
    const bool is_suited = is_ranking(goal) ? made.is_by_query()
                           : goal == objective::softmax
                               ? is_of_classes && name.find('@') == std::string::npos
                               : !made.is_by_query();
    if (!is_suited)
      throw usage_error(
          fmt::format("the metric {} does not suit the objective {}", name, name_of(goal)),
          "Ranking takes ndcg and map, and only it does. Softmax takes mlogloss, merror, "
          "auc and aucpr.");
  }
  return all;
}

}  // namespace twinfold::trees
