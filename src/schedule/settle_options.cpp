#include "schedule/settle_options.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <numeric>

#include "core/text.hpp"
#include "formats/text_sink.hpp"
#include "schedule/model/layer_stack.hpp"
#include "schedule/search/rank_queue.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

static_assert(most_ranks <= rank_queue::most_ranks);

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

void refuse_if(bool is_given, std::string_view flag, bool has_layers) {
  if (!is_given) return;
  if (has_layers)
    throw usage_error(fmt::format("{} cannot go with --layers", flag),
                      "Leave it out: the table has the costs, and --memory sets the limit.");
  throw usage_error(fmt::format("{} needs --layers", flag),
                    "Give the table of the model's layers, or leave it out.");
}

void check_layers(const plan_options& options) {
  for (const cost_flag& flag : cost_flags)
    refuse_if(!(options.*flag.values).empty(), flag.name, true);
  refuse_if(options.kept_for_weight.value_or(1) != 1, "--kept-for-weight", true);
  refuse_if(options.max_activations.has_value(), "--max-activations", true);
  std::int64_t layers = 0;
  for (const layer_kind& kind : options.layers) {
    if (const auto fault = fault_in(kind))
      throw usage_error(fmt::format("layer {}: {}", quote_for_message(kind.name), fault->cause()),
                        fault->remedy());
    layers += kind.count;
  }
  if (layers > most_layers)
    throw usage_error(fmt::format("{} layers are too many", layers),
                      fmt::format("Join neighbours, so that there are at most {}.", most_layers));
  if (options.cut.empty()) return;
  if (const int least = std::ranges::min(options.cut); least < 1)
    throw usage_error(fmt::format("--cut gives a stage {} layers", least),
                      "Give every stage at least one.");
  if (const auto sum = std::accumulate(options.cut.begin(), options.cut.end(), std::int64_t{0});
      sum != layers)
    throw usage_error(
        fmt::format("--cut has {}, but the model has {}", counted(sum, "layer"), layers),
        "Count every layer, the embedding and the head too.");
}

void check_no_layers(const plan_options& options) {
  refuse_if(options.memory.has_value(), "--memory", false);
  refuse_if(!options.cut.empty(), "--cut", false);
  refuse_if(options.recompute == recompute_mode::all || !options.recompute_by_stage.empty(),
            "--recompute", false);
  refuse_if(options.trainer != plan_trainer::any,
            fmt::format("a plan for {}", name_of(options.trainer)), false);
}

void check_links(const plan_options& options) {
  const auto given = std::ssize(options.link_comm);
  // Two ranks have one link between them, whichever way round.
  const bool closes_ring = given == options.ranks && given > 2;
  if (given == 0 || given == options.ranks - 1 || closes_ring) return;
  throw usage_error(fmt::format("--comm has {}, but the ranks have {} between them",
                                counted(given, "value"), counted(options.ranks - 1, "link")),
                    options.ranks > 2
                        ? "Give it a single value, or one for each link, and perhaps one more for "
                          "the link from the last rank to the first."
                        : "Give it a single value.");
}

}  // namespace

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

std::optional<usage_error> fault_in(const layer_kind& kind) {
  const auto fault = [](std::string_view name, auto value, std::string_view wanted) {
    return usage_error(fmt::format("{} cannot be {}", name, value),
                       fmt::format("Give it {}.", wanted));
  };
  if (kind.count < 1 || kind.count > most_layers)
    return fault("count", kind.count, fmt::format("a number from 1 to {}", most_layers));
  for (const auto& [name, time] :
       {std::pair{"forward", kind.forward}, std::pair{"backward_input", kind.backward_input},
        std::pair{"backward_weight", kind.backward_weight}})
    if (!(time >= 0 && time <= highest_cost))
      return fault(name, time, fmt::format("a number from 0 to {}", highest_cost));
  for (const auto& [name, size] :
       {std::pair{"activation", kind.activation}, std::pair{"kept", kind.kept.value_or(0)},
        std::pair{"input", kind.input}, std::pair{"weights", kind.weights},
        std::pair{"workspace", kind.workspace}})
    if (size > largest_size) return fault(name, size, "a size of at most 1T");
  return {};
}

void check_values(const plan_options& options) {
  if (options.ranks < 0 || options.microbatches < 0)
    throw usage_error("--ranks and --microbatches cannot be negative",
                      "Give each a number from 1.");
  for (const cost_flag& flag : cost_flags)
    for (const double cost : options.*flag.values) require_within(flag.name, cost, 0, highest_cost);
  require_within("--comm", options.comm.value_or(0), 0, highest_cost);
  for (const double delay : options.link_comm) require_within("--comm", delay, 0, highest_cost);
  require_within("--overlapped", options.overlapped.value_or(0), 0, highest_cost);
  if (options.stages_per_rank != 0)
    require_count("--stages-per-rank", options.stages_per_rank, most_stages_per_rank);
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
  check_links(options);
  options.layers.empty() ? check_no_layers(options) : check_layers(options);
  for (const cost_flag& flag : cost_flags) {
    std::vector<double>& costs = options.*flag.values;
    if (costs.empty() && options.layers.empty()) costs = {1};
    for (double& cost : costs) cost = std::abs(cost);  // Or -0 would show, and sort last as bits.
  }
  for (double& delay : options.link_comm) delay = std::abs(delay);
  options.comm = std::abs(options.comm.value_or(0));
  options.kept_for_weight = std::abs(options.kept_for_weight.value_or(1));
  options.minimize = options.minimize.value_or(plan_objective::makespan);
  return options;
}

void require_stage_count(const plan_options& options, int stages, std::string_view holder) {
  const auto require = [&](std::string_view flag, const auto& values, std::size_t shortest) {
    if (values.size() < shortest || std::ssize(values) == stages) return;
    throw usage_error(fmt::format("{} has {}, but {} has {}", flag, counted(values.size(), "value"),
                                  holder, counted(stages, "stage")),
                      shortest == 1 ? "Give it a value for every stage."
                                    : "Give it a single value, or one for every stage.");
  };
  for (const cost_flag& flag : cost_flags) require(flag.name, options.*flag.values, 2);
  require("--cut", options.cut, 1);
  require("--recompute", options.recompute_by_stage, 1);
}

double memory_limit(const plan_options& options) {
  return options.memory ? static_cast<double>(*options.memory)
                        : options.max_activations.value_or(never);
}

void require_memory(const plan_options& options, double peak, std::string_view holder) {
  const double limit = memory_limit(options);
  if (options.memory && peak > limit)
    throw usage_error(fmt::format("{} cannot keep within --memory {}: it needs {:.0f} bytes",
                                  holder, size_figure(limit), peak),
                      fmt::format("Give it at least {}.", size_to_fit(peak)));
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
  if (layout.stages_per_rank == 1) return "straight";
  if (layout.stages_per_rank == 2) return layout.zigzags ? "v" : "interleaved";
  return layout.zigzags ? "zigzag" : "looped";
}

std::string_view name_of(plan_trainer trainer) {
  switch (trainer) {
    case plan_trainer::pytorch: return "PyTorch";
    case plan_trainer::torchtitan: return "torchtitan";
    case plan_trainer::megatron: return "Megatron";
    case plan_trainer::any: break;
  }
  return "any trainer";
}

bool allows(placement asked, stage_layout layout) {
  switch (asked) {
    case placement::straight: return layout == straight_layout;
    case placement::v: return layout == v_layout;
    case placement::looped: return !layout.zigzags;
    case placement::zigzag: return layout.zigzags || layout == straight_layout;
    case placement::any: break;
  }
  return true;
}

}  // namespace twinfold::detail
