#include "schedule/model/plan_body.hpp"

#include <utility>

#include "schedule/formats/writers.hpp"
#include "schedule/search/lower_bound.hpp"
#include "schedule/settle_options.hpp"

namespace twinfold {
namespace detail {

plan_body::plan_body(plan_options settled_options, pipeline timed_in, timed_orders result,
                     std::optional<double> bound)
    : options(std::move(settled_options)), model(std::move(timed_in)), timed(std::move(result)) {
  const double memory = options.max_activations.value_or(timed.highest_peak());
  lower_bound = bound ? *bound : detail::lower_bound(model, memory, objective());
  const double value = timed.value(objective());
  if (at_most(value, lower_bound) && at_most(lower_bound, value)) lower_bound = value;
}

double plan_body::gap() const {
  const double value = timed.value(objective());
  return value == lower_bound ? 0 : value / lower_bound - 1;
}

std::string_view plan_body::placement_name() const {
  for (const stage_layout layout : all_layouts)
    if (model.has_layout(layout)) return name_of(layout);
  return "custom";
}

namespace {

void write_plan(const plan_body& plan, plan_format chosen, const text_style& style,
                text_sink& out) {
  switch (chosen) {
    case plan_format::table: write_table(plan, style, out); break;
    case plan_format::json: write_json(plan, out); break;
    case plan_format::svg: write_svg(plan, out); break;
    case plan_format::trace: write_trace(plan, out); break;
    case plan_format::torch: write_torch_csv(plan, out); break;
  }
}

}  // namespace
}  // namespace detail

pipeline_plan::pipeline_plan(std::shared_ptr<const detail::plan_body> body)
    : body_(std::move(body)) {}

const plan_options& pipeline_plan::options() const { return body_->options; }
std::vector<int> pipeline_plan::stage_ranks() const { return body_->model.rank_of_stage(); }
std::string pipeline_plan::placement_name() const { return std::string(body_->placement_name()); }
std::span<const plan_op> pipeline_plan::ops(int rank) const { return body_->timed.orders.at(rank); }
double pipeline_plan::makespan() const { return body_->timed.makespan; }
double pipeline_plan::span() const { return body_->timed.span; }
double pipeline_plan::bubble() const { return body_->timed.bubble; }
double pipeline_plan::lower_bound() const { return body_->lower_bound; }
double pipeline_plan::gap() const { return body_->gap(); }

const std::vector<double>& pipeline_plan::peak_activations() const {
  return body_->timed.peak_activations;
}

void pipeline_plan::write(output destination, plan_format chosen, const text_style& style) const {
  detail::text_sink out(destination);
  detail::write_plan(*body_, chosen, style, out);
  out.commit();
}

std::string pipeline_plan::to_string(plan_format chosen, const text_style& style) const {
  detail::text_sink out;
  detail::write_plan(*body_, chosen, style, out);
  return out.take_text();
}

}  // namespace twinfold
