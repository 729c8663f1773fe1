#include "schedule/model/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace twinfold::detail {
namespace {

constexpr std::array<paint, 8> paints{{
    {'F', 117, "#9ccbf2"},
    {'f', 33, "#4a97dc"},
    {'B', 222, "#f8cf8a"},
    {'b', 208, "#ec9a2b"},
    {'W', 151, "#b3dfc0"},
    {'w', 71, "#5cb583"},
    {'B', 218, "#f0b9d4"},
    {'b', 169, "#d578a8"},
}};

}  // namespace

const paint& paint_of(op_kind kind, bool is_later_stage) {
  return paints[2 * static_cast<std::size_t>(kind) + (is_later_stage ? 1 : 0)];
}

const paint& paint_of(const pipeline& model, const plan_op& op) {
  return paint_of(op.kind, op.stage != model.stages_of_rank[model.stages[op.stage].rank].front());
}

std::vector<op_kind> kinds_in(const plan_body& plan) {
  std::vector<op_kind> kinds;
  for (const std::vector<plan_op>& order : plan.timed.orders)
    for (const plan_op& op : order)
      if (std::ranges::find(kinds, op.kind) == kinds.end()) kinds.push_back(op.kind);
  std::ranges::sort(kinds);
  return kinds;
}

std::vector<timeline_cell> sample_timeline(const plan_body& plan, int rank, int count) {
  constexpr std::size_t idle = paints.size();
  const double length = plan.timed.makespan / count;
  const std::vector<plan_op>& order = plan.timed.orders[rank];
  std::vector<timeline_cell> cells(count);
  std::array<double, idle + 1> owed{};  // Time that each paint has had, and has not been shown.
  memory_gauge gauge(plan.model, rank);
  double memory = 0;
  auto op = order.begin();
  for (int i = 0; i < count; ++i) {
    const double from = i * length;
    const double to = from + length;
    std::array<double, idle + 1> had{};
    had[idle] = length;
    cells[i].memory = memory;
    for (; op != order.end() && op->start < to; ++op) {
      const double time = std::min(op->end, to) - std::max(op->start, from);
      had[&paint_of(plan.model, *op) - paints.data()] += time;
      had[idle] -= time;
      if (op->end > to) break;
      memory = gauge.after(*op);
      cells[i].memory = std::max(cells[i].memory, memory);
    }
    std::size_t shown = had.size();
    for (std::size_t each = 0; each < had.size(); ++each) {
      owed[each] += had[each];
      const bool is_in_cell = had[each] > length / 100;
      if (is_in_cell && (shown == had.size() || owed[each] > owed[shown])) shown = each;
    }
    if (shown < had.size()) owed[shown] -= length;
    if (shown < idle) cells[i].shown = &paints[shown];
  }
  return cells;
}

std::string title_of(const plan_body& plan) {
  const int microbatches = plan.model.microbatches;
  return fmt::format("{}: {}, {} microbatch{}, {} placement", plan.options.schedule,
                     counted(plan.model.ranks(), "rank"), microbatches,
                     microbatches == 1 ? "" : "es", plan.placement_name());
}

}  // namespace twinfold::detail
