#include "twinfold/schedule/plan.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/text.hpp"
#include "schedule/cuts/layer_search.hpp"
#include "schedule/cuts/named_cuts.hpp"
#include "schedule/model/plan_body.hpp"
#include "schedule/search/named.hpp"
#include "schedule/search/search.hpp"
#include "schedule/settle_options.hpp"

namespace twinfold {
namespace detail {
namespace {

timed_plan named_on_layers(const plan_options& options, const named_schedule& named,
                           std::span<const stage_layout> layouts, const context& ctx) {
  const layer_stack stack(options);
  const partition_range range(stack, context_state::of(ctx));
  std::vector<named_trial> trials;
  for (const stage_layout layout : layouts) trials.push_back(try_usual_cuts(range, named, layout));
  return best_named_plan(range, trials, options.effort);
}

pipeline_plan named_plan(plan_options options, const context& ctx) {
  const named_schedule* named = find_named_schedule(options.schedule);
  if (named == nullptr)
    throw usage_error(
        fmt::format("there is no schedule {}", quote_for_message(options.schedule)),
        fmt::format("Give --schedule auto, or one of {}.", fmt::join(named_schedules(), ", ")));
  const std::vector<stage_layout> layouts = layouts_for_named(options, *named);
  timed_plan made = options.layers.empty() ? named->timed_on(options, layouts[0])
                                           : named_on_layers(options, *named, layouts, ctx);
  require_memory(options, made.timed.highest_peak(), named->name);
  return pipeline_plan(std::make_shared<plan_body>(std::move(options), std::move(made)));
}

pipeline_plan searched_plan(plan_options options, const context& ctx) {
  const search_range range(options);
  if (options.layers.empty()) {
    options.max_activations = options.max_activations.value_or(options.ranks);
    require_memory(options, 1, "a plan");
  }
  search_result found =
      options.layers.empty() ? search(options, range, ctx) : search_layers(options, range, ctx);
  return pipeline_plan(std::make_shared<plan_body>(options, std::move(found), range.describe()));
}

}  // namespace
}  // namespace detail

pipeline_plan plan(const plan_options& options, const context& ctx) {
  return options.schedule == "auto" ? detail::searched_plan(detail::settled(options), ctx)
                                    : detail::named_plan(detail::settled(options), ctx);
}

}  // namespace twinfold
