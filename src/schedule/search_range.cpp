#include "schedule/search_range.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "schedule/model/layer_stack.hpp"
#include "schedule/settle_options.hpp"

namespace twinfold::detail {
namespace {

constexpr int usual_most_stages_per_rank = 4;

int layer_count(const plan_options& options) {
  int count = 0;
  for (const layer_kind& kind : options.layers) count += kind.count;
  return count;
}

/// The stages of a rank, where an option says so or has a value for every stage. Otherwise 0.
int stated_stages_per_rank(const plan_options& options) {
  if (options.stages_per_rank != 0) return options.stages_per_rank;
  const auto listed = options.layers.empty() ? listed_stages(options)
                      : options.cut.empty()  ? std::ssize(options.recompute_by_stage)
                                             : std::ssize(options.cut);
  if (listed % options.ranks != 0 || listed / options.ranks > most_stages_per_rank)
    throw usage_error(fmt::format("{} cannot be shared by {}", counted(listed, "stage"),
                                  counted(options.ranks, "rank")),
                      fmt::format("List from 1 to {} stages for each rank, and as many for all.",
                                  most_stages_per_rank));
  return static_cast<int>(listed / options.ranks);
}

/// Why the model cannot have that many stages on each rank, if it cannot.
std::optional<usage_error> objection_to_stages(const plan_options& options, int stages_per_rank) {
  const int stages = stages_per_rank * options.ranks;
  if (!options.layers.empty() && stages > layer_count(options))
    return usage_error(fmt::format("{} cannot fill {}", counted(layer_count(options), "layer"),
                                   counted(stages, "stage")),
                       "Give fewer ranks, or fewer stages a rank.");
  if (stages > most_stages || std::int64_t{stages} * options.microbatches > most_activations_in_all)
    return usage_error(
        fmt::format("{} stages of {} microbatches are too many", stages, options.microbatches),
        fmt::format("Keep to {} stages, and to {} for the two multiplied.", most_stages,
                    most_activations_in_all));
  return {};
}

/// Of the layouts with the stated stages a rank, or else the usual, those that `is_wanted`.
/// `conflict` says why there are none.
std::vector<stage_layout> layouts_where(const plan_options& options, const auto& is_wanted,
                                        const usage_error& conflict) {
  const int stated = stated_stages_per_rank(options);
  std::vector<stage_layout> layouts;
  for (int each = std::max(stated, 1); each <= (stated != 0 ? stated : usual_most_stages_per_rank);
       ++each)
    for (const stage_layout layout : {stage_layout{each, true}, stage_layout{each, false}})
      if (!(each == 1 && layout.zigzags) && allows(options.placement, layout) &&
          trainer_places(options.trainer, layout) && is_wanted(layout))
        layouts.push_back(layout);
  if (layouts.empty()) throw usage_error(conflict);
  if (const auto objection = objection_to_stages(options, layouts[0].stages_per_rank))
    throw usage_error(*objection);
  std::erase_if(layouts, [&](stage_layout layout) {
    return objection_to_stages(options, layout.stages_per_rank).has_value();
  });
  return layouts;
}

}  // namespace

bool trainer_places(plan_trainer trainer, stage_layout layout) {
  return !builds_model(trainer) || !layout.zigzags ||
         (trainer == plan_trainer::torchtitan && layout == v_layout);
}

bool trainer_runs(const plan_options& options, const named_schedule& named) {
  return options.trainer != plan_trainer::megatron || named.name == "1f1b" ||
         (named.name == "interleaved" && options.ranks > 1 &&
          options.microbatches >= options.ranks);
}

search_range::search_range(const plan_options& options) : options_(options) {
  const bool asks_for_more = !options.layers.empty() || options.stages_per_rank != 0 ||
                             options.backward || options.placement > placement::v;
  asks_for_more ? choose_among_many_stages() : choose_among_two_stages();
}

void search_range::choose_among_two_stages() {
  const int listed = listed_stages(options_);
  const int p = options_.ranks;
  if (options_.placement != placement::any) {
    const bool is_v = options_.placement == placement::v;
    require_stage_count(options_, is_v ? 2 * p : p, is_v ? "the V" : "the straight placement");
    layouts_ = {is_v ? v_layout : straight_layout};
  } else if (listed == 0) {
    layouts_ = {straight_layout, v_layout};
    adds_interleaved_ = true;
  } else if (listed == 2 * p) {
    layouts_ = {v_layout};
  } else {
    require_stage_count(options_, p,
                        fmt::format("a V has {} stages, and a straight placement", 2 * p));
    layouts_ = {straight_layout};
  }
}

void search_range::choose_among_many_stages() {
  layouts_ = layouts_where(
      options_, [](stage_layout) { return true; },
      builds_model(options_.trainer)
          ? usage_error(fmt::format("{} cannot place the stages so", name_of(options_.trainer)),
                        "Give --placement looped, or leave it out.")
          : usage_error("--placement is at odds with the number of stages a rank",
                        "Give --placement looped or zigzag, or leave it out."));
  require_stage_count(options_, layouts_[0].stages_per_rank * options_.ranks, "the plan");
}

std::vector<stage_layout> search_range::layouts_of(const named_schedule& named) const {
  if (named.objection(options_.ranks, options_.microbatches) || !trainer_runs(options_, named) ||
      (options_.backward == backward_mode::fused && named.backward == backward_mode::split))
    return {};
  if (adds_interleaved_ && named.name == "interleaved") return {interleaved_layout};
  std::vector<stage_layout> own = layouts_;
  std::erase_if(own, [&](stage_layout layout) { return !named.runs_on(layout); });
  return own;
}

std::string search_range::why_outside(const named_schedule& named) const {
  if (!trainer_runs(options_, named)) return fmt::format("not in {}", name_of(options_.trainer));
  if (options_.backward == backward_mode::fused && named.backward == backward_mode::split)
    return "splits the backward";
  return "placement not searched";
}

std::string search_range::describe() const {
  const int fewest = layouts_.front().stages_per_rank;
  const int most = layouts_.back().stages_per_rank;
  const auto zigzags = std::ranges::count(layouts_, true, &stage_layout::zigzags);
  const bool loops = std::ranges::any_of(
      layouts_, [](stage_layout each) { return each.stages_per_rank > 1 && !each.zigzags; });
  std::string text;
  if (most <= 2 && !loops)
    text = most == 1 ? "straight plans" : fewest == 2 ? "V plans" : "straight and V plans";
  else
    text =
        fmt::format("{} plans of {} stages a rank",
                    zigzags == 0                      ? "looped"
                    : !loops                          ? "zigzag"
                    : !builds_model(options_.trainer) ? "looped and zigzag"
                                                      : "looped and V",
                    fewest == most ? fmt::to_string(most) : fmt::format("{} to {}", fewest, most));
  if (adds_interleaved_) text += " and the interleaved schedule";
  if (fuses_backwards(options_)) text += " with whole backwards";
  if (!options_.layers.empty()) {
    const bool is_chosen =
        options_.recompute == recompute_mode::automatic && options_.recompute_by_stage.empty();
    text += fmt::format(", {} cut, {} recomputation", options_.cut.empty() ? "any" : "this",
                        is_chosen ? "any" : "this");
  }
  if (options_.trainer != plan_trainer::any)
    text += fmt::format(", as {} runs them", name_of(options_.trainer));
  return text + (memory_limit(options_) == never ? ", in any memory" : ", in this memory");
}

std::vector<stage_layout> layouts_for_named(const plan_options& options,
                                            const named_schedule& named) {
  if (const auto objection = named.objection(options.ranks, options.microbatches))
    throw usage_error(*objection);
  if (options.backward == backward_mode::fused && named.backward == backward_mode::split)
    throw usage_error(fmt::format("{} splits the backward", named.name),
                      "Leave out --backward fused, or give --schedule 1f1b or interleaved.");
  if (!trainer_runs(options, named))
    throw usage_error(fmt::format("Megatron cannot run {} here", named.name),
                      "It runs 1f1b, and interleaved on two ranks or more with a microbatch for "
                      "each. Leave out --schedule to get the better.");
  const usage_error conflict(
      fmt::format("{} has its own placement, {}, with {}{} a rank", named.name,
                  name_of(named.layout), named.layout == interleaved_layout ? "at least " : "",
                  counted(named.layout.stages_per_rank, "stage")),
      "Leave out --placement and --stages-per-rank, or match them and --cut to it.");
  std::vector<stage_layout> layouts = {named.layout};
  if (!options.layers.empty() || options.stages_per_rank != 0)
    layouts = layouts_where(
        options, [&](stage_layout layout) { return named.runs_on(layout); }, conflict);
  else if (!allows(options.placement, named.layout))
    throw usage_error(conflict);
  require_stage_count(options, layouts[0].stages_per_rank * options.ranks, named.name);
  return layouts;
}

}  // namespace twinfold::detail
