#include "twinfold/schedule/comparison.hpp"

#include <algorithm>

#include "schedule/formats/writers.hpp"
#include "schedule/search/named.hpp"
#include "schedule/settle_options.hpp"

namespace twinfold {
namespace detail {
namespace {

compared_plan row_of(const pipeline_plan& plan) {
  return {.schedule = plan.options().schedule,
          .placement = plan.placement_name(),
          .makespan = plan.makespan(),
          .span = plan.span(),
          .bubble = plan.bubble(),
          .peak_activations = std::ranges::max(plan.peak_activations()),
          .fits = true};
}

compared_plan row_of(const named_schedule& named, const plan_options& searched) {
  plan_options options = searched;
  options.schedule = named.name;
  options.placement = placement::any;
  options.max_activations.reset();
  try {
    compared_plan row = row_of(plan(options));
    row.fits = at_most(row.peak_activations, searched.max_activations.value_or(never)) &&
               std::ranges::count(layouts_to_search(searched), named.layout) != 0;
    return row;
  } catch (const usage_error& obstacle) {
    return {options.schedule, std::string(name_of(named.layout)), obstacle.cause()};
  }
}

void write_comparison(const plan_comparison& comparison, plan_format chosen, text_sink& out) {
  switch (chosen) {
    case plan_format::table: return write_table(comparison, out);
    case plan_format::json: return write_json(comparison, out);
    case plan_format::svg: return write_svg(comparison, out);
    case plan_format::trace:
    case plan_format::torch: break;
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
    comparison.rows.push_back(detail::row_of(named, comparison.searched.options()));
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
