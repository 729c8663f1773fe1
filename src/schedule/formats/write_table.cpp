#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "schedule/formats/op_text.hpp"
#include "schedule/formats/writers.hpp"
#include "schedule/model/timeline.hpp"
#include "schedule/settle_options.hpp"

namespace twinfold::detail {
namespace {

constexpr int label_width = 13;
constexpr int fewest_cells = 8;
constexpr int most_cells = 10000;

std::string painted(const paint* shown, std::size_t count, const text_style& style) {
  std::string letters(count, shown == nullptr ? '.' : shown->letter);
  if (!style.colour || shown == nullptr) return letters;
  return fmt::format("\x1b[38;5;16;48;5;{}m{}\x1b[0m", shown->terminal_colour, letters);
}

std::string range_figure(const std::vector<double>& values) {
  const auto [least, most] = std::ranges::minmax(values);
  return values.size() == 1 ? figure(least) : fmt::format("{}..{}", figure(least), figure(most));
}

/// A single value is for all of a rank's stages together, and a list is by stage.
std::string op_costs_text(const plan_options& options) {
  const std::array lists = {&options.forward, &options.backward_input, &options.backward_weight};
  std::string text;
  for (std::size_t i = 0; i < lists.size(); ++i) {
    const bool is_listed = lists[i]->size() > 1;
    text += fmt::format("{} {}", "FBW"[i], range_figure(*lists[i]));
    if (i + 1 == lists.size() || is_listed != (lists[i + 1]->size() > 1))
      text += is_listed ? " for a stage" : " for a rank";
    text += ", ";
  }
  return text;
}

std::string costs_text(const plan_options& options) {
  std::string text = options.layers.empty() ? op_costs_text(options) : "by layer, ";
  if (options.overlapped)
    text += fmt::format("overlapped {} for a rank, ", figure(*options.overlapped));
  return text + "comm " +
         (options.link_comm.empty() ? figure(*options.comm) : range_figure(options.link_comm));
}

/// On lines of its own, in the column of the figures.
std::string wrapped(std::string_view words, int width) {
  std::string text;
  std::int64_t column = width;
  for (const std::string_view word : split(words, ' ')) {
    const bool wraps = column + 1 + std::ssize(word) > width;
    text += wraps ? fmt::format("\n{:{}}{}", "", label_width, word) : fmt::format(" {}", word);
    column = (wraps ? label_width : column + 1) + std::ssize(word);
  }
  return text;
}

std::string bound_text(double bound, double gap, plan_objective objective, std::string_view range,
                       int width) {
  const std::string distance = gap == 0     ? "the plan is optimal"
                               : gap < 1e-4 ? "gap under 0.01%"
                                            : fmt::format("gap {:.2f}%", 100 * gap);
  return fmt::format("{} on the {}: {} among{}", figure(bound), name_of(objective), distance,
                     wrapped(range, width));
}

std::string limit_text(const plan_options& options) {
  return options.memory ? size_figure(memory_limit(options)) : figure(memory_limit(options));
}

std::string peak_text(const plan_body& plan) {
  const plan_options& options = plan.options;
  std::string text = memory_figure(plan, plan.timed.highest_peak());
  if (!plan.parts) text += " microbatches";
  if (memory_limit(options) != never) text += ", of " + limit_text(options);
  if (listed_stages(options) != 0) text += ", if all stages hold equal memory";
  return text;
}

std::string recompute_text(const std::vector<bool>& recompute) {
  const auto count = std::ranges::count(recompute, true);
  if (count == 0) return "no stage";
  return count == std::ssize(recompute) ? "every stage"
                                        : fmt::format("{} of {} stages", count, recompute.size());
}

std::string gain_text(const plan_body& plan) {
  if (!plan.baseline) return "no named schedule fits on an even cut";
  const even_cut_baseline& even = *plan.baseline;
  return fmt::format("{:.1f}% less than {}, of {} on an even cut into {}, recomputing {}",
                     100 * even.gain, figure(even.time), even.schedule, even.cut.size(),
                     recompute_text(even.recompute));
}

void write_figures(const plan_body& plan, const text_style& style, text_sink& out) {
  const auto line = [&](std::string_view name, const std::string& value) {
    out.print("{:<{}}{}\n", name, label_width, value);
  };
  out.print("{}\n\n", title_of(plan));
  line("costs", costs_text(plan.options));
  if (plan.parts) {
    const bool splits = std::ranges::count(kinds_in(plan), op_kind::backward_input) != 0;
    const bool fuses = std::ranges::count(kinds_in(plan), op_kind::backward) != 0;
    line("cut", fmt::format("{}", fmt::join(plan.parts->cut, ",")));
    line("recompute", recompute_text(plan.parts->recompute));
    line("backward", splits && fuses ? "split and fused" : splits ? "split" : "fused");
  }
  line("bubble", fmt::format("{:.4f}", plan.timed.bubble));
  line("makespan", figure(plan.timed.makespan));
  line("span", figure(plan.timed.span));
  line("lower bound",
       bound_text(plan.lower_bound, plan.gap(), plan.objective(), plan.bound_range, style.width));
  if (plan.parts && plan.options.schedule == "auto") line("gain", gain_text(plan));
  line("peak memory", peak_text(plan));
}

void write_stages(const plan_body& plan, text_sink& out) {
  const partition& parts = *plan.parts;
  std::vector<std::vector<std::string>> held(plan.model.ranks());
  for (int s = 0, first = 0; s < plan.model.stage_count(); first += parts.cut[s++])
    held[plan.model.stages[s].rank].push_back(
        fmt::format("{}{}", layer_span(first, parts.cut[s]), parts.recompute[s] ? "*" : ""));
  out.print("\nrank {:>13}  layers of its stages{}\n", "peak bytes",
            std::ranges::count(parts.recompute, true) != 0 ? " (* recomputed)" : "");
  for (int rank = 0; rank < plan.model.ranks(); ++rank)
    out.print("{:>4} {:>13.0f}  {}\n", rank, plan.timed.peaks[rank], fmt::join(held[rank], ", "));
}

void write_timeline(const plan_body& plan, const text_style& style, text_sink& out) {
  int memory_width = 6;
  for (const double peak : plan.timed.peaks)
    memory_width = std::max(memory_width, static_cast<int>(memory_figure(plan, peak).size()));
  const int count = std::clamp(style.width - 6 - memory_width, fewest_cells, most_cells);
  out.print("\nrank {:>{}} 0{:>{}}\n", "memory", memory_width, figure(plan.timed.makespan),
            count - 1);
  for (int rank = 0; rank < plan.model.ranks(); ++rank) {
    out.print("{:>4} {:>{}} ", rank, memory_figure(plan, plan.timed.peaks[rank]), memory_width);
    const std::vector<timeline_cell> cells = sample_timeline(plan, rank, count);
    for (auto run = cells.begin(), end = run; run != cells.end(); run = end) {
      while (end != cells.end() && end->shown == run->shown) ++end;
      out.print("{}", painted(run->shown, end - run, style));
    }
    out.print("\n");
  }
}

void write_legend(const plan_body& plan, const text_style& style, text_sink& out) {
  int column = 0;
  const auto entry = [&](const std::string& keys, int key_width, std::string_view words) {
    const int width = key_width + 1 + static_cast<int>(words.size());
    const bool wraps = column == 0 || column + 2 + width > style.width;
    out.print("{}{} {}", wraps ? "\n" : "  ", keys, words);
    column = wraps ? width : column + 2 + width;
  };
  for (const op_kind kind : kinds_in(plan))
    entry(painted(&paint_of(kind, 0), 1, style), 1, names_of(kind).words);
  entry(".", 1, "idle");
  const int shades = shades_in(plan.model);
  for (int lap = 1; lap < shades; ++lap) {
    constexpr std::array places = {"on a rank's second stage", "on its third", "on its fourth"};
    std::string keys;
    for (const op_kind kind : kinds_in(plan)) keys += painted(&paint_of(kind, lap), 1, style);
    entry(keys, static_cast<int>(kinds_in(plan).size()),
          shades == 2 ? "on the later stage" : places[lap - 1]);
  }
  out.print("\n");
}

}  // namespace

void write_table(const plan_body& plan, const text_style& style, text_sink& out) {
  write_figures(plan, style, out);
  if (plan.parts) write_stages(plan, out);
  write_timeline(plan, style, out);
  write_legend(plan, style, out);
}

void write_table(const plan_comparison& comparison, text_sink& out) {
  const pipeline_plan& searched = comparison.searched;
  const plan_options& options = searched.options();
  std::size_t time_width = 8;
  for (const compared_plan& row : comparison.rows)
    time_width = std::max({time_width, figure(row.makespan).size(), figure(row.span).size()});
  const auto line = [&](std::string_view schedule, std::string_view placement,
                        const std::string& rest) {
    out.print("{:<14}  {:<11}  {}\n", schedule, placement, rest);
  };
  const auto figures = [&](const auto&... cells) {
    return fmt::format("{1:>6}  {2:>{0}}  {3:>{0}}  {4:>9}  {5}", time_width, cells...);
  };
  line("schedule", "placement", figures("bubble", "makespan", "span", "memory", "fits"));
  for (const compared_plan& row : comparison.rows)
    line(row.schedule, row.placement,
         !row.obstacle.empty()
             ? row.obstacle
             : figures(fmt::format("{:.4f}", row.bubble), figure(row.makespan), figure(row.span),
                       options.layers.empty() ? fmt::format("{:.2f}", row.peak_activations)
                                              : size_figure(static_cast<double>(row.peak_memory)),
                       row.fits ? "yes" : "no: " + row.misfit));

  out.print("\nmemory limit {}\nlower bound  {}\n",
            memory_limit(options) == never ? "none" : limit_text(options),
            bound_text(searched.lower_bound(), searched.gap(), *options.minimize,
                       searched.bound_range(), text_style{}.width));
}

}  // namespace twinfold::detail
