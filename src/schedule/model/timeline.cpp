#include "schedule/model/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "formats/text_sink.hpp"

namespace twinfold::detail {
namespace {

// clang-format off
constexpr std::array<paint, 4 * shade_count> paints{{
    {'F', 117, "#9ccbf2"}, {'f', 33, "#4a97dc"},  {'G', 195, "#d6e9fa"}, {'g', 26, "#2f6fb5"},
    {'B', 222, "#f8cf8a"}, {'b', 208, "#ec9a2b"}, {'C', 230, "#fdeccd"}, {'c', 166, "#c46f0c"},
    {'W', 151, "#b3dfc0"}, {'w', 71, "#5cb583"},  {'X', 194, "#e0f3e6"}, {'x', 29, "#358a5c"},
    {'B', 218, "#f0b9d4"}, {'b', 169, "#d578a8"}, {'C', 225, "#fae2ee"}, {'c', 126, "#b04a82"},
}};
// clang-format on

}  // namespace

int lap_of(const pipeline& model, int stage) {
  const std::vector<int>& own = model.stages_of_rank[model.stages[stage].rank];
  return static_cast<int>(std::ranges::lower_bound(own, stage) - own.begin());
}

int shades_in(const pipeline& model) {
  int most = 0;
  for (const std::vector<int>& own : model.stages_of_rank)
    most = std::max(most, static_cast<int>(own.size()));
  return std::min(most, shade_count);
}

const paint& paint_of(op_kind kind, int lap) {
  return paints[shade_count * static_cast<int>(kind) + lap % shade_count];
}

const paint& paint_of(const pipeline& model, const plan_op& op) {
  return paint_of(op.kind, lap_of(model, op.stage));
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
  auto op = order.begin();
  for (int i = 0; i < count; ++i) {
    const double from = i * length;
    const double to = from + length;
    std::array<double, idle + 1> had{};
    had[idle] = length;
    cells[i].memory = gauge.level();
    for (; op != order.end() && op->start < to; ++op) {
      const double time = std::min(op->end, to) - std::max(op->start, from);
      had[&paint_of(plan.model, *op) - paints.data()] += time;
      had[idle] -= time;
      if (op->end > to) break;
      cells[i].memory = std::max(cells[i].memory, gauge.step(*op).during);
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

std::string memory_figure(const plan_body& plan, double amount) {
  return plan.parts ? size_figure(amount) : fmt::format("{:.2f}", amount);
}

std::string title_of(const plan_body& plan) {
  const int microbatches = plan.model.microbatches;
  const int each = plan.model.layout().value_or(straight_layout).stages_per_rank;
  return fmt::format("{}: {}, {} microbatch{}, {} placement{}", plan.options.schedule,
                     counted(plan.model.ranks(), "rank"), microbatches,
                     microbatches == 1 ? "" : "es", plan.placement_name(),
                     each > 2 ? fmt::format(" of {} stages a rank", each) : "");
}

}  // namespace twinfold::detail
