#include "twinfold/schedule/plan.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/text.hpp"
#include "schedule/model/plan_body.hpp"
#include "schedule/search/named.hpp"
#include "schedule/search/search.hpp"
#include "schedule/settle_options.hpp"

namespace twinfold {
namespace detail {
namespace {

pipeline_plan named_plan(plan_options options) {
  const named_schedule* named = find_named_schedule(options.schedule);
  if (named == nullptr)
    throw usage_error(
        fmt::format("there is no schedule {}", quote_for_message(options.schedule)),
        fmt::format("Give --schedule auto, or one of {}.", fmt::join(named_schedules(), ", ")));
  if (!allows(options.placement, named->layout))
    throw usage_error(
        fmt::format("{} has its own placement, {}", named->name, name_of(named->layout)),
        "Leave out --placement.");
  if (const auto objection = named->objection(options.ranks, options.microbatches))
    throw usage_error(*objection);
  const std::vector<int> rank_of_stage = stage_ranks(named->layout, options.ranks);
  require_stage_count(options, static_cast<int>(rank_of_stage.size()), named->name);

  pipeline model(options, rank_of_stage);
  timed_orders timed = simulate(model, named->orders(model));
  require_memory(options, timed.highest_peak(), named->name);
  return pipeline_plan(
      std::make_shared<plan_body>(std::move(options), std::move(model), std::move(timed)));
}

pipeline_plan searched_plan(plan_options options, const context& ctx) {
  const std::vector<stage_layout> layouts = layouts_to_search(options);
  options.max_activations = options.max_activations.value_or(options.ranks);
  require_memory(options, 1, "a plan");
  search_result found = search(options, layouts, ctx);
  return pipeline_plan(std::make_shared<plan_body>(std::move(options), std::move(found.model),
                                                   std::move(found.timed), found.lower_bound));
}

}  // namespace
}  // namespace detail

pipeline_plan plan(const plan_options& options, const context& ctx) {
  return options.schedule == "auto" ? detail::searched_plan(detail::settled(options), ctx)
                                    : detail::named_plan(detail::settled(options));
}

}  // namespace twinfold
