// Written as text, a line for each op, since a plan can have millions.
#include <fmt/format.h>

#include <cmath>

#include "core/text.hpp"
#include "schedule/formats/json_format.hpp"
#include "schedule/formats/op_text.hpp"
#include "schedule/formats/writers.hpp"
#include "schedule/settle_options.hpp"

namespace twinfold::detail {
namespace {

void write_layers(const std::vector<layer_kind>& layers, text_sink& out) {
  out.print("  \"layers\": [\n");
  for (const layer_kind& kind : layers)
    out.print(R"(    {{"name": {}, "count": {}, "forward": {}, "backward_input": {}, )"
              R"("backward_weight": {}, "activation": {}, "kept": {}, "input": {}, "weights": {}, )"
              R"("workspace": {}}}{})",
              string_literal(kind.name), kind.count, kind.forward, kind.backward_input,
              kind.backward_weight, kind.activation, kind.kept.value_or(kind.activation),
              kind.input, kind.weights, kind.workspace, &kind == &layers.back() ? "\n" : ",\n");
  out.print("  ],\n");
}

void write_partition(const plan_body& plan, text_sink& out) {
  out.print("  \"cut\": [{}],\n  \"recompute\": [{}],\n  \"peak_memory\": [{:.0f}],\n",
            fmt::join(plan.parts->cut, ", "), fmt::join(plan.parts->recompute, ", "),
            fmt::join(plan.timed.peaks, ", "));
  if (const auto& even = plan.baseline)
    out.print(R"(  "baseline": {{"schedule": "{}", "cut": [{}], "recompute": [{}], "time": {}, )"
              R"("gain": {}}},{})",
              even->schedule, fmt::join(even->cut, ", "), fmt::join(even->recompute, ", "),
              even->time, even->gain, '\n');
}

void write_opening(std::string_view format, const plan_options& options, text_sink& out) {
  const bool is_plain = options.layers.empty() && options.link_comm.empty() && !options.overlapped;
  out.print("{{\n  \"format\": \"{}\",\n  \"version\": {},\n", format, is_plain ? 1 : json_version);
  const auto field = [&](std::string_view name, const auto& value) {
    out.print("  \"{}\": {},\n", name, value);
  };
  const auto costs = [](const std::vector<double>& values) {
    return fmt::format("[{}]", fmt::join(values, ", "));
  };
  field("ranks", options.ranks);
  field("microbatches", options.microbatches);
  field("forward", costs(options.forward));
  field("backward_input", costs(options.backward_input));
  field("backward_weight", costs(options.backward_weight));
  field("comm", options.comm.value_or(0));
  field("kept_for_weight", options.kept_for_weight.value_or(1));
  field("max_activations",
        options.max_activations ? fmt::to_string(*options.max_activations) : "null");
  out.print("  \"minimize\": \"{}\",\n",
            name_of(options.minimize.value_or(plan_objective::makespan)));
  if (!options.link_comm.empty()) field("link_comm", costs(options.link_comm));
  if (options.overlapped) field("overlapped", *options.overlapped);
  if (options.backward == backward_mode::fused) field("backward", "\"fused\"");
  if (options.layers.empty()) return;
  field("memory", options.memory ? fmt::to_string(*options.memory) : "null");
  if (options.trainer != plan_trainer::any)
    field("trainer", string_literal(fold_case(name_of(options.trainer))));
  write_layers(options.layers, out);
}

}  // namespace

void write_json(const plan_body& plan, text_sink& out) {
  const timed_orders& timed = plan.timed;
  write_opening(json_plan_format, plan.options, out);
  if (plan.parts) write_partition(plan, out);
  out.print(R"(  "schedule": "{}",
  "placement": "{}",
  "stage_ranks": [{}],
  "makespan": {},
  "span": {},
  "bubble": {},
  "lower_bound": {},
  "bound_range": "{}",
  "gap": {},
  "peak_activations": [{}],
  "orders": [
)",
            plan.options.schedule, plan.placement_name(),
            fmt::join(plan.model.rank_of_stage(), ", "), timed.makespan, timed.span, timed.bubble,
            plan.lower_bound, plan.bound_range, plan.gap(), fmt::join(plan.activations, ", "));
  for (const std::vector<plan_op>& order : timed.orders) {
    out.print("    [\n");
    for (const plan_op& op : order)
      out.print(
          R"(      {{"kind": "{}", "stage": {}, "microbatch": {}, "start": {}, "end": {}{}}}{})",
          names_of(op.kind).json, op.stage, op.microbatch, op.start, op.end,
          timed.overlaps_next(&order - timed.orders.data(), &op - order.data())
              ? R"(, "overlaps_next": true)"
              : "",
          &op == &order.back() ? "\n" : ",\n");
    out.print("    ]{}\n", &order == &timed.orders.back() ? "" : ",");
  }
  out.print("  ]\n}}\n");
}

void write_json(const plan_comparison& comparison, text_sink& out) {
  write_opening("twinfold-plan-comparison", comparison.searched.options(), out);
  out.print("  \"lower_bound\": {},\n  \"bound_range\": \"{}\",\n  \"schedules\": [\n",
            comparison.searched.lower_bound(), comparison.searched.bound_range());
  for (const compared_plan& row : comparison.rows) {
    out.print(R"(    {{"schedule": "{}", "placement": "{}", "fits": {}, )", row.schedule,
              row.placement, row.fits);
    if (row.obstacle.empty())
      out.print(R"("makespan": {}, "span": {}, "bubble": {}, "peak_activations": {})", row.makespan,
                row.span, row.bubble, row.peak_activations);
    else
      out.print(R"("obstacle": "{}")", row.obstacle);
    if (row.obstacle.empty() && !comparison.searched.options().layers.empty())
      out.print(R"(, "peak_memory": {})", row.peak_memory);
    if (!row.misfit.empty()) out.print(R"(, "misfit": "{}")", row.misfit);
    out.print("}}{}\n", &row == &comparison.rows.back() ? "" : ",");
  }
  out.print("  ]\n}}\n");
}

// Chrome's trace events, which count microseconds. Costs are taken to be milliseconds.
void write_trace(const plan_body& plan, text_sink& out) {
  // Whole nanoseconds, so that rounding never makes an op overlap the next, which viewers drop.
  const auto nanoseconds = [](double time) { return std::round(time * 1e6); };
  out.print("{{\"displayTimeUnit\": \"ms\", \"traceEvents\": [");
  for (int rank = 0; rank < plan.model.ranks(); ++rank) {
    const int process = rank + 1;  // Perfetto takes process 0 for the kernel's idle task.
    out.print(R"({0}
{{"ph": "M", "pid": {1}, "name": "process_name", "args": {{"name": "rank {2}"}}}},
{{"ph": "M", "pid": {1}, "name": "process_sort_index", "args": {{"sort_index": {2}}}}},
{{"ph": "M", "pid": {1}, "tid": {1}, "name": "thread_name", "args": {{"name": "ops"}}}})",
              rank == 0 ? "" : ",", process, rank);
    memory_gauge memory(plan.model, rank);
    for (const plan_op& op : plan.timed.orders[rank]) {
      const double start = nanoseconds(op.start);
      const double end = nanoseconds(op.end);
      out.print(R"(,
{{"ph": "X", "pid": {0}, "tid": {0}, "name": "{1}", "ts": {2:.3f}, "dur": {3:.3f}, )"
                R"("args": {{"stage": {4}, "microbatch": {5}}}}})",
                process, names_of(op.kind).paper, start / 1e3, (end - start) / 1e3, op.stage,
                op.microbatch);
      const auto count = [&](double time, double level) {
        out.print(R"(,
{{"ph": "C", "pid": {}, "name": "memory", "ts": {:.3f}, "args": {{"{}": {}}}}})",
                  process, time / 1e3, plan.parts ? "bytes" : "activations", level);
      };
      const double before = memory.level();
      const auto [during, after] = memory.step(op);
      if (during != before) count(start, during);
      if (op.kind != op_kind::forward) count(end, after);
    }
  }
  out.print("\n]}}\n");
}

}  // namespace twinfold::detail
