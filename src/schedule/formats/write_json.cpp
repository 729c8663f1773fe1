// Written as text, a line for each op, since a plan can have millions. Every string is one of ours.
#include <fmt/format.h>

#include <cmath>

#include "schedule/formats/json_format.hpp"
#include "schedule/formats/op_text.hpp"
#include "schedule/formats/writers.hpp"
#include "schedule/settle_options.hpp"

namespace twinfold::detail {
namespace {

void write_opening(std::string_view format, const plan_options& options, text_sink& out) {
  out.print("{{\n  \"format\": \"{}\",\n  \"version\": {},\n", format, json_version);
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
}

}  // namespace

void write_json(const plan_body& plan, text_sink& out) {
  const timed_orders& timed = plan.timed;
  write_opening(json_plan_format, plan.options, out);
  out.print(R"(  "schedule": "{}",
  "placement": "{}",
  "stage_ranks": [{}],
  "makespan": {},
  "span": {},
  "bubble": {},
  "lower_bound": {},
  "gap": {},
  "peak_activations": [{}],
  "orders": [
)",
            plan.options.schedule, plan.placement_name(),
            fmt::join(plan.model.rank_of_stage(), ", "), timed.makespan, timed.span, timed.bubble,
            plan.lower_bound, plan.gap(), fmt::join(timed.peak_activations, ", "));
  for (const std::vector<plan_op>& order : timed.orders) {
    out.print("    [\n");
    for (const plan_op& op : order)
      out.print(
          R"(      {{"kind": "{}", "stage": {}, "microbatch": {}, "start": {}, "end": {}}}{})",
          names_of(op.kind).json, op.stage, op.microbatch, op.start, op.end,
          &op == &order.back() ? "\n" : ",\n");
    out.print("    ]{}\n", &order == &timed.orders.back() ? "" : ",");
  }
  out.print("  ]\n}}\n");
}

void write_json(const plan_comparison& comparison, text_sink& out) {
  write_opening("twinfold-plan-comparison", comparison.searched.options(), out);
  out.print("  \"lower_bound\": {},\n  \"schedules\": [\n", comparison.searched.lower_bound());
  for (const compared_plan& row : comparison.rows) {
    out.print(R"(    {{"schedule": "{}", "placement": "{}", "fits": {}, )", row.schedule,
              row.placement, row.fits);
    if (row.obstacle.empty())
      out.print(R"("makespan": {}, "span": {}, "bubble": {}, "peak_activations": {})", row.makespan,
                row.span, row.bubble, row.peak_activations);
    else
      out.print(R"("obstacle": "{}")", row.obstacle);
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
                R"("args": {{"stage": {4}, "microbatch": {5}}}}},
{{"ph": "C", "pid": {0}, "name": "memory", "ts": {6:.3f}, "args": {{"activations": {7}}}}})",
                process, names_of(op.kind).paper, start / 1e3, (end - start) / 1e3, op.stage,
                op.microbatch, (op.kind == op_kind::forward ? start : end) / 1e3, memory.after(op));
    }
  }
  out.print("\n]}}\n");
}

}  // namespace twinfold::detail
