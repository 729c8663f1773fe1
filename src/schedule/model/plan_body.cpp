#include "schedule/model/plan_body.hpp"

#include <utility>

#include "schedule/formats/writers.hpp"
#include "schedule/search/lower_bound.hpp"
#include "schedule/settle_options.hpp"

namespace twinfold {
namespace detail {

std::vector<double> timed_plan::peak_activations() const {
  std::vector<double> peaks = timed.peaks;
  for (int rank = 0; model.counts_bytes && rank < model.ranks(); ++rank) {
    const double unit = model.held_by_microbatch(rank);
    peaks[rank] = unit > 0 ? (peaks[rank] - model.fixed_memory[rank]) / unit : 0;
  }
  return peaks;
}

plan_body::plan_body(plan_options settled_options, search_result found, std::string range)
    : search_result(std::move(found)),
      options(std::move(settled_options)),
      bound_range(std::move(range)),
      activations(peak_activations()) {
  settle_bound();
}

plan_body::plan_body(plan_options settled_options, timed_plan given)
    : search_result{std::move(given)},
      options(std::move(settled_options)),
      bound_range(fmt::format("plans of these stages{}, in this memory",
                              model.fuses ? " with whole backwards" : "")),
      activations(peak_activations()) {
  const double limit = memory_limit(options);
  lower_bound =
      detail::lower_bound(model, limit == never ? timed.highest_peak() : limit, objective());
  settle_bound();
}

void plan_body::settle_bound() {
  // Slowed down by this ratio, a plan has time to run each of its overlapped pairs in turn.
  lower_bound *= model.overlap_ratio.value_or(1);
  const double value = timed.value(objective());
  if (at_most(value, lower_bound) && at_most(lower_bound, value)) lower_bound = value;
}

double plan_body::gap() const {
  const double value = timed.value(objective());
  return value == lower_bound ? 0 : value / lower_bound - 1;
}

std::string_view plan_body::placement_name() const {
  const std::optional<stage_layout> layout = model.layout();
  return layout ? name_of(*layout) : "custom";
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
    case plan_format::torchtitan: write_torchtitan_settings(plan, std::nullopt, out); break;
    case plan_format::megatron: write_megatron_flags(plan, out); break;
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

const std::vector<double>& pipeline_plan::peak_activations() const { return body_->activations; }

const std::string& pipeline_plan::bound_range() const { return body_->bound_range; }
const std::optional<even_cut_baseline>& pipeline_plan::baseline() const { return body_->baseline; }

std::vector<int> pipeline_plan::cut() const {
  return body_->parts ? body_->parts->cut : std::vector<int>();
}

std::vector<bool> pipeline_plan::recompute() const {
  return body_->parts ? body_->parts->recompute : std::vector<bool>();
}

std::vector<std::uint64_t> pipeline_plan::peak_memory() const {
  if (!body_->parts) return {};
  return {body_->timed.peaks.begin(), body_->timed.peaks.end()};
}

void pipeline_plan::write_torchtitan(const std::string& path) const {
  detail::write_torchtitan_files(*body_, path);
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
