// Bubble against memory as an SVG, with a dot for each schedule.
#include <algorithm>
#include <cmath>

#include "schedule/formats/svg.hpp"
#include "schedule/formats/writers.hpp"

namespace twinfold::detail {
namespace {

constexpr int chart_width = 760;
constexpr int chart_height = 480;
constexpr double axes_left = 60;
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
    return std::abs(other.x - wanted.x) < 60 && std::abs(other.y - wanted.y) < 12;
  };
  while (std::ranges::any_of(taken, collides)) wanted.y += 2;
  return taken.emplace_back(wanted);
}

void draw_legend(svg_canvas& canvas) {
  double x = 22;
  for (const auto& [style, words] :
       {std::pair{"searched", "the search's plan"}, std::pair{"fits", "named, and fits"},
        std::pair{"over", "named, outside the limit or placement"}}) {
    canvas.dot(x, 46, 4.5, style);
    canvas.text(x + 10, 50, "", words);
    x += 150;
  }
}

}  // namespace

void write_svg(const plan_comparison& comparison, text_sink& out) {
  const plan_options& options = comparison.searched.options();
  std::vector<compared_plan> rows = comparison.rows;
  std::erase_if(rows, [](const compared_plan& row) { return !row.obstacle.empty(); });
  std::ranges::stable_sort(rows, std::greater{}, &compared_plan::bubble);

  double most_memory = 0;
  for (const compared_plan& row : rows) most_memory = std::max(most_memory, row.peak_activations);
  const std::vector<double> memories = axis_ticks(most_memory, 8);
  const std::vector<double> bubbles = axis_ticks(rows.empty() ? 0 : rows[0].bubble, 6);
  const auto x_of = [&](double memory) {
    return axes_left + (axes_right - axes_left) * memory / memories.back();
  };
  const auto y_of = [&](double bubble) {
    return axes_bottom - (axes_bottom - axes_top) * bubble / bubbles.back();
  };

  svg_canvas canvas(out, chart_width, chart_height,
                    fmt::format("Bubble against memory: {} x {} (ranks x microbatches)",
                                options.ranks, options.microbatches));
  draw_legend(canvas);
  for (const double memory : memories) {
    canvas.line(x_of(memory), axes_top, x_of(memory), axes_bottom, "grid");
    canvas.text(x_of(memory), axes_bottom + 18, "centre", figure(memory));
  }
  for (const double bubble : bubbles) {
    canvas.line(axes_left, y_of(bubble), axes_right, y_of(bubble), "grid");
    canvas.text(axes_left - 8, y_of(bubble) + 4, "right", figure(bubble));
  }
  canvas.text((axes_left + axes_right) / 2, axes_bottom + 40, "centre",
              "peak memory of a rank, in microbatches");
  canvas.text(axes_left - 4, axes_top - 12, "right", "bubble");
  if (const double limit = options.max_activations.value_or(never); limit <= memories.back()) {
    canvas.line(x_of(limit), axes_top - 6, x_of(limit), axes_bottom, "limit");
    canvas.text(x_of(limit), axes_top - 12, "centre", "limit");
  }

  std::vector<point> labels;
  for (const compared_plan& row : rows) {
    const bool is_searched = row.schedule == options.schedule;
    const point at{x_of(row.peak_activations), y_of(row.bubble)};
    const point label = clear_spot({at.x + 10, at.y + 4}, labels);
    canvas.dot(at.x, at.y, is_searched ? 6 : 4.5,
               is_searched ? "searched"
               : row.fits  ? "fits"
                           : "over");
    canvas.text(label.x, label.y, is_searched ? "strong" : "", row.schedule);
  }
  canvas.finish();
}

}  // namespace twinfold::detail
