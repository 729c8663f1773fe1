#include "twinfold/schedule/comparison.hpp"

#include <algorithm>

#include "schedule/cuts/named_cuts.hpp"
#include "schedule/formats/writers.hpp"
#include "schedule/search/named.hpp"
#include "schedule/settle_options.hpp"

namespace twinfold {
namespace detail {
namespace {

compared_plan row_of(const pipeline_plan& plan) {
  const std::vector<std::uint64_t> bytes = plan.peak_memory();
  return {.schedule = plan.options().schedule,
          .placement = plan.placement_name(),
          .makespan = plan.makespan(),
          .span = plan.span(),
          .bubble = plan.bubble(),
          .peak_activations = std::ranges::max(plan.peak_activations()),
          .fits = true,
          .peak_memory = bytes.empty() ? 0 : std::ranges::max(bytes)};
}

compared_plan row_on(stage_layout layout, const named_schedule& named, const plan_options& options,
                     const context& ctx) {
  const layer_stack stack(options);
  const timed_plan made =
      options.layers.empty()
          ? named.timed_on(options, layout)
          : time_named(stack, named,
                       try_usual_cuts({stack, context_state::of(ctx)}, named, layout).best.parts);
  const double peak = made.timed.highest_peak();
  const bool fits = made.model.fits(peak, memory_limit(options));
  return {.schedule = std::string(named.name),
          .placement = std::string(name_of(layout)),
          .makespan = made.timed.makespan,
          .span = made.timed.span,
          .bubble = made.timed.bubble,
          .peak_activations = std::ranges::max(made.peak_activations()),
          .fits = fits,
          .peak_memory = made.parts ? static_cast<std::uint64_t>(peak) : 0,
          .misfit = fits ? "" : "too much memory"};
}

/// On its usual placement, whatever the search was kept to.
compared_plan row_outside(const search_range& range, const named_schedule& named,
                          plan_options options, const context& ctx) {
  options.placement = placement::any;
  options.stages_per_rank = 0;
  options.backward.reset();
  options.trainer = plan_trainer::any;
  try {
    if (named.layout != interleaved_layout)
      require_stage_count(options, named.layout.stages_per_rank * options.ranks, named.name);
    compared_plan row = row_on(layouts_for_named(options, named)[0], named, options, ctx);
    row.fits = false;
    row.misfit = range.why_outside(named);
    return row;
  } catch (const usage_error& obstacle) {
    return {std::string(named.name), std::string(name_of(named.layout)), obstacle.cause()};
  }
}

/// On the best of the placements that the range has for it.
compared_plan row_of(const named_schedule& named, const plan_options& options, const context& ctx) {
  const search_range range(options);
  std::vector<compared_plan> rows;
  for (const stage_layout layout : range.layouts_of(named))
    rows.push_back(row_on(layout, named, options, ctx));
  if (rows.empty()) return row_outside(range, named, options, ctx);
  return std::ranges::min(rows, {}, [&](const compared_plan& row) {
    return std::pair(!row.fits, options.minimize == plan_objective::span ? row.span : row.makespan);
  });
}

void write_comparison(const plan_comparison& comparison, plan_format chosen, text_sink& out) {
  switch (chosen) {
    case plan_format::table: return write_table(comparison, out);
    case plan_format::json: return write_json(comparison, out);
    case plan_format::svg: return write_svg(comparison, out);
    default: break;
  }
  throw usage_error("a comparison has no single plan to write",
                    "Give --format table, json or svg.");
}

}  // namespace
}  // namespace detail

plan_comparison compare_plans(const plan_options& options, const context& ctx) {
  if (options.schedule != "auto")
    throw usage_error("--compare lists every schedule", "Leave out --schedule.");
  plan_comparison comparison{plan(options, ctx), {}};
  comparison.rows.push_back(detail::row_of(comparison.searched));
  for (const detail::named_schedule& named : detail::all_named_schedules())
    comparison.rows.push_back(detail::row_of(named, comparison.searched.options(), ctx));
  return comparison;
}

void plan_comparison::write(output destination, plan_format chosen) const {
  detail::text_sink out(destination);
  detail::write_comparison(*this, chosen, out);
  out.commit();
}

std::string plan_comparison::to_string(plan_format chosen) const {
  detail::text_sink out;
  detail::write_comparison(*this, chosen, out);
  return out.take_text();
}

}  // namespace twinfold
