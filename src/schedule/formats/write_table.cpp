#include <algorithm>

#include "schedule/formats/op_text.hpp"
#include "schedule/formats/writers.hpp"
#include "schedule/model/timeline.hpp"
#include "schedule/settle_options.hpp"

namespace twinfold::detail {
namespace {

constexpr int fewest_cells = 8;
constexpr int most_cells = 10000;

std::string painted(const paint* shown, std::size_t count, const text_style& style) {
  std::string letters(count, shown == nullptr ? '.' : shown->letter);
  if (!style.colour || shown == nullptr) return letters;
  return fmt::format("\x1b[38;5;16;48;5;{}m{}\x1b[0m", shown->terminal_colour, letters);
}

std::string memory_figure(double activations) { return fmt::format("{:.2f}", activations); }

std::string costs_figure(const std::vector<double>& costs) {
  const auto [least, most] = std::ranges::minmax(costs);
  return costs.size() == 1 ? figure(least) : fmt::format("{}..{}", figure(least), figure(most));
}

std::string bound_text(double bound, double gap, plan_objective objective) {
  const std::string distance = gap == 0     ? "the plan is optimal"
                               : gap < 1e-4 ? "gap under 0.01%"
                                            : fmt::format("gap {:.2f}%", 100 * gap);
  return fmt::format("{} on the {}: {}", figure(bound), name_of(objective), distance);
}

void write_figures(const plan_body& plan, text_sink& out) {
  const plan_options& options = plan.options;
  const auto line = [&](std::string_view name, const std::string& value) {
    out.print("{:<13}{}\n", name, value);
  };
  out.print("{}\n\n", title_of(plan));
  line("costs", fmt::format("F {}, B {}, W {}, comm {}", costs_figure(options.forward),
                            costs_figure(options.backward_input),
                            costs_figure(options.backward_weight), figure(plan.model.comm)));
  line("bubble", fmt::format("{:.4f}", plan.timed.bubble));
  line("makespan", figure(plan.timed.makespan));
  line("span", figure(plan.timed.span));
  line("lower bound", bound_text(plan.lower_bound, plan.gap(), plan.objective()));
  line("peak memory",
       fmt::format("{} microbatches{}", memory_figure(plan.timed.highest_peak()),
                   options.max_activations ? ", of " + figure(*options.max_activations) : ""));
}

void write_timeline(const plan_body& plan, const text_style& style, text_sink& out) {
  const int memory_width =
      std::max(6, static_cast<int>(memory_figure(plan.timed.highest_peak()).size()));
  const int count = std::clamp(style.width - 6 - memory_width, fewest_cells, most_cells);
  out.print("\nrank {:>{}} 0{:>{}}\n", "memory", memory_width, figure(plan.timed.makespan),
            count - 1);
  for (int rank = 0; rank < plan.model.ranks(); ++rank) {
    out.print("{:>4} {:>{}} ", rank, memory_figure(plan.timed.peak_activations[rank]),
              memory_width);
    const std::vector<timeline_cell> cells = sample_timeline(plan, rank, count);
    for (auto run = cells.begin(), end = run; run != cells.end(); run = end) {
      while (end != cells.end() && end->shown == run->shown) ++end;
      out.print("{}", painted(run->shown, end - run, style));
    }
    out.print("\n");
  }
}

void write_legend(const plan_body& plan, const text_style& style, text_sink& out) {
  const bool has_later_stages = plan.model.stage_count() > plan.model.ranks();
  int column = 0;
  const auto entry = [&](const std::string& keys, int key_width, std::string_view words) {
    const int width = key_width + 1 + static_cast<int>(words.size());
    const bool wraps = column == 0 || column + 2 + width > style.width;
    out.print("{}{} {}", wraps ? "\n" : "  ", keys, words);
    column = wraps ? width : column + 2 + width;
  };
  for (const op_kind kind : kinds_in(plan))
    entry(painted(&paint_of(kind, false), 1, style), 1, names_of(kind).words);
  entry(".", 1, "idle");
  if (has_later_stages) {
    std::string keys;
    for (const op_kind kind : kinds_in(plan)) keys += painted(&paint_of(kind, true), 1, style);
    entry(keys, static_cast<int>(kinds_in(plan).size()), "on the later stage");
  }
  out.print("\n");
}

}  // namespace

void write_table(const plan_body& plan, const text_style& style, text_sink& out) {
  write_figures(plan, out);
  write_timeline(plan, style, out);
  write_legend(plan, style, out);
}

void write_table(const plan_comparison& comparison, text_sink& out) {
  std::size_t time_width = 8;
  for (const compared_plan& row : comparison.rows)
    time_width = std::max({time_width, figure(row.makespan).size(), figure(row.span).size()});
  const auto line = [&](std::string_view schedule, std::string_view placement,
                        const std::string& rest) {
    out.print("{:<11}  {:<11}  {}\n", schedule, placement, rest);
  };
  const auto figures = [&](const auto&... cells) {
    return fmt::format("{1:>6}  {2:>{0}}  {3:>{0}}  {4:>7}  {5}", time_width, cells...);
  };
  line("schedule", "placement", figures("bubble", "makespan", "span", "memory", "fits"));
  for (const compared_plan& row : comparison.rows)
    line(row.schedule, row.placement,
         !row.obstacle.empty()
             ? row.obstacle
             : figures(fmt::format("{:.4f}", row.bubble), figure(row.makespan), figure(row.span),
                       memory_figure(row.peak_activations), row.fits ? "yes" : "no"));

  const pipeline_plan& searched = comparison.searched;
  const plan_options& options = searched.options();
  out.print("\nmemory limit {}\nlower bound  {}\n", figure(options.max_activations.value_or(never)),
            bound_text(searched.lower_bound(), searched.gap(),
                       options.minimize.value_or(plan_objective::makespan)));
}

}  // namespace twinfold::detail
