#include "schedule/settle_options.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "core/text.hpp"
#include "schedule/search/rank_queue.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

static_assert(most_ranks <= rank_queue::most_ranks);

constexpr double highest_cost = 1e18;  // Far below where a sum of costs could overflow.
constexpr double highest_effort = 1e6;

struct cost_flag {
  std::string_view name;
  std::vector<double> plan_options::*values;
};

constexpr std::array<cost_flag, 3> cost_flags{{
    {"--forward", &plan_options::forward},
    {"--backward-input", &plan_options::backward_input},
    {"--backward-weight", &plan_options::backward_weight},
}};

void require_within(std::string_view flag, double value, double least, double most) {
  if (!(value >= least && value <= most))
    throw usage_error(fmt::format("{} cannot be {}", flag, value),
                      fmt::format("Give it a number from {} to {}.", least, most));
}

void require_count(std::string_view flag, int count, std::int64_t most, std::string_view why = "") {
  if (count >= 1 && count <= most) return;
  throw usage_error(
      count == 0 ? fmt::format("{} is needed", flag) : fmt::format("{} cannot be {}", flag, count),
      fmt::format("Give it a number from 1 to {}{}.", most, why));
}

/// The length of the cost lists, or 0 where each cost is a single value.
int listed_stages(const plan_options& options) {
  const cost_flag* listed = nullptr;
  for (const cost_flag& flag : cost_flags) {
    const std::size_t length = (options.*flag.values).size();
    if (length <= 1) continue;
    if (listed != nullptr && length != (options.*listed->values).size())
      throw usage_error(fmt::format("{} has {} values, but {} has {}", listed->name,
                                    (options.*listed->values).size(), flag.name, length),
                        "Give each a single value, or one for every stage.");
    listed = &flag;
  }
  return listed == nullptr ? 0 : static_cast<int>((options.*listed->values).size());
}

}  // namespace

void check_values(const plan_options& options) {
  if (options.ranks < 0 || options.microbatches < 0)
    throw usage_error("--ranks and --microbatches cannot be negative",
                      "Give each a number from 1.");
  for (const cost_flag& flag : cost_flags)
    for (const double cost : options.*flag.values) require_within(flag.name, cost, 0, highest_cost);
  require_within("--comm", options.comm.value_or(0), 0, highest_cost);
  require_within("--kept-for-weight", options.kept_for_weight.value_or(1), 0, 1);
  require_within("--effort", options.effort, 0, highest_effort);
  if (const double limit = options.max_activations.value_or(1); !std::isfinite(limit))
    throw usage_error(fmt::format("--max-activations cannot be {}", limit),
                      "Give it a number from 1. As many as --microbatches is no limit at all.");
}

plan_options settled(plan_options options, int stages_of_rank) {
  require_count("--ranks", options.ranks, most_ranks);
  require_count("--microbatches", options.microbatches,
                most_activations_in_all / stages_of_rank / options.ranks,
                fmt::format(", the most for {}", counted(options.ranks, "rank")));
  check_values(options);
  for (const cost_flag& flag : cost_flags) {
    std::vector<double>& costs = options.*flag.values;
    if (costs.empty()) costs = {1};
    for (double& cost : costs) cost = std::abs(cost);  // Or -0 would show, and sort last as bits.
  }
  options.comm = std::abs(options.comm.value_or(0));
  options.kept_for_weight = std::abs(options.kept_for_weight.value_or(1));
  options.minimize = options.minimize.value_or(plan_objective::makespan);
  return options;
}

void require_stage_count(const plan_options& options, int stages, std::string_view holder) {
  for (const cost_flag& flag : cost_flags)
    if (const auto length = std::ssize(options.*flag.values); length > 1 && length != stages)
      throw usage_error(fmt::format("{} has {} values, but {} has {}", flag.name, length, holder,
                                    counted(stages, "stage")),
                        "Give it a single value, or one for every stage.");
}

std::vector<stage_layout> layouts_to_search(const plan_options& options) {
  const int listed = listed_stages(options);
  const int p = options.ranks;
  if (options.placement != placement::any) {
    const bool is_v = options.placement == placement::v;
    require_stage_count(options, is_v ? 2 * p : p, is_v ? "the V" : "the straight placement");
    return {is_v ? stage_layout::v : stage_layout::straight};
  }
  if (listed == 0) return {all_layouts.begin(), all_layouts.end()};
  if (listed == 2 * p) return {stage_layout::v};
  require_stage_count(options, p,
                      fmt::format("a V has {} stages, and a straight placement", 2 * p));
  return {stage_layout::straight};
}

void require_memory(const plan_options& options, double peak, std::string_view holder) {
  const double limit = options.max_activations.value_or(never);
  if (at_most(peak, limit)) return;
  // Rounded up, so that the figure that is shown does fit.
  const double least = std::ceil(peak * 1e4 * (1 - rounding_margin / 2)) / 1e4;
  throw usage_error(fmt::format("{} cannot keep within --max-activations {}", holder, limit),
                    fmt::format("Give it at least {}.", least));
}

std::string_view name_of(plan_objective objective) {
  return objective == plan_objective::span ? "span" : "makespan";
}

std::string_view name_of(stage_layout layout) {
  return layout == stage_layout::straight ? "straight"
         : layout == stage_layout::v      ? "v"
                                          : "interleaved";
}

bool allows(placement asked, stage_layout layout) {
  return asked == placement::any ||
         layout == (asked == placement::v ? stage_layout::v : stage_layout::straight);
}

}  // namespace twinfold::detail
