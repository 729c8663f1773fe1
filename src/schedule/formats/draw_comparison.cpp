// The time being minimised against memory as an SVG, with a dot for each schedule.
#include <algorithm>
#include <cmath>
#include <utility>

#include "formats/svg.hpp"
#include "schedule/formats/writers.hpp"
#include "schedule/settle_options.hpp"

namespace twinfold::detail {
namespace {

constexpr int chart_width = 760;
constexpr int chart_height = 480;
constexpr double axes_left = 76;
constexpr double axes_right = chart_width - 90;
constexpr double axes_top = 84;
constexpr double axes_bottom = chart_height - 52;

struct point {
  double x;
  double y;
};

/// Moves a label down until it is clear of those before it.
point clear_spot(point wanted, std::vector<point>& taken) {
  const auto collides = [&](const point& other) {
    return std::abs(other.x - wanted.x) < 80 && std::abs(other.y - wanted.y) < 12;
  };
  while (std::ranges::any_of(taken, collides)) wanted.y += 2;
  return taken.emplace_back(wanted);
}

void draw_legend(svg_canvas& canvas) {
  double x = 22;
  for (const auto& [style, words] :
       {std::pair{"searched", "the search's plan"}, std::pair{"fits", "named, and fits"},
        std::pair{"over", "named, outside the limit or the search"}}) {
    canvas.dot(x, 46, 4.5, style);
    canvas.text(x + 10, 50, "", words);
    x += 150;
  }
}

/// Round numbers that take in `least` and `most`. From 0, the schedules would be hard to tell
/// apart.
std::vector<double> ticks_between(double least, double most) {
  const double step = axis_ticks(std::max(most - least, most / 100), 6)[1];
  const double first = std::floor(least / step);
  std::vector<double> ticks = {first * step};
  while (ticks.size() < 2 || ticks.back() < most)
    ticks.push_back((first + static_cast<double>(ticks.size())) * step);
  return ticks;
}

}  // namespace

void write_svg(const plan_comparison& comparison, text_sink& out) {
  constexpr int note_height = 16;
  const plan_options& options = comparison.searched.options();
  const auto time_of = [&](const compared_plan& row) {
    return options.minimize == plan_objective::span ? row.span : row.makespan;
  };
  const double unit = options.layers.empty() ? 1 : 0x1p30;
  const auto memory_of = [&](const compared_plan& row) {
    return options.layers.empty() ? row.peak_activations
                                  : static_cast<double>(row.peak_memory) / unit;
  };
  std::vector<compared_plan> rows;
  std::vector<std::string> notes;
  double most_memory = 0;
  for (const compared_plan& row : comparison.rows) {
    most_memory = std::max(most_memory, memory_of(row));
    if (row.obstacle.empty())
      rows.push_back(row);
    else
      notes.push_back(fmt::format("{} is left out: {}", row.schedule, row.obstacle));
  }
  std::ranges::stable_sort(rows, std::greater{}, time_of);

  const std::vector<double> memories = axis_ticks(most_memory, 8);
  const std::vector<double> times =
      rows.empty() ? axis_ticks(0, 1) : ticks_between(time_of(rows.back()), time_of(rows[0]));
  const auto x_of = [&](double memory) {
    return axes_left + (axes_right - axes_left) * memory / memories.back();
  };
  const auto y_of = [&](double time) {
    return axes_bottom - (axes_bottom - axes_top) * (time - times[0]) / (times.back() - times[0]);
  };

  const std::string_view objective = name_of(*options.minimize);
  svg_canvas canvas(out, chart_width, chart_height + note_height * static_cast<int>(notes.size()),
                    fmt::format("The {} against memory: {} x {} (ranks x microbatches)", objective,
                                options.ranks, options.microbatches));
  draw_legend(canvas);
  for (const double memory : memories) {
    canvas.line(x_of(memory), axes_top, x_of(memory), axes_bottom, "grid");
    canvas.text(x_of(memory), axes_bottom + 18, "centre", figure(memory));
  }
  for (const double time : times) {
    canvas.line(axes_left, y_of(time), axes_right, y_of(time), "grid");
    canvas.text(axes_left - 8, y_of(time) + 4, "right", figure(time));
  }
  canvas.text(
      (axes_left + axes_right) / 2, axes_bottom + 40, "centre",
      fmt::format("peak memory of a rank, in {}", options.layers.empty() ? "microbatches" : "GiB"));
  canvas.text(axes_left - 4, axes_top - 12, "right", objective);
  if (const double limit = memory_limit(options) / unit; limit <= memories.back()) {
    canvas.line(x_of(limit), axes_top - 6, x_of(limit), axes_bottom, "limit");
    canvas.text(x_of(limit), axes_top - 12, "centre", "limit");
  }

  std::vector<point> labels;
  for (const compared_plan& row : rows) {
    const bool is_searched = row.schedule == options.schedule;
    const point at{x_of(memory_of(row)), y_of(time_of(row))};
    const point label = clear_spot({at.x + 10, at.y + 4}, labels);
    canvas.dot(at.x, at.y, is_searched ? 6 : 4.5,
               is_searched ? "searched"
               : row.fits  ? "fits"
                           : "over");
    canvas.text(label.x, label.y, is_searched ? "strong" : "", row.schedule);
  }
  for (int y = chart_height + 8; const std::string& note : notes)
    canvas.text(16, std::exchange(y, y + note_height), "", note);
  canvas.finish();
}

}  // namespace twinfold::detail
