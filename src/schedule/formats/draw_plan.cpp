// The timeline as an SVG: a row of ops for each rank, and under it the rank's memory. Above them, a
// plan with layers has a strip that shows its cut.
#include <algorithm>
#include <numeric>

#include "formats/svg.hpp"
#include "schedule/formats/op_text.hpp"
#include "schedule/formats/writers.hpp"
#include "schedule/model/timeline.hpp"
#include "schedule/settle_options.hpp"

namespace twinfold::detail {
namespace {

constexpr int picture_width = 1400;
constexpr int plot_left = 76;
constexpr int plot_width = picture_width - plot_left - 24;
constexpr int heading_height = 84;
constexpr int cut_height = 66;
constexpr int ops_height = 20;
constexpr int memory_height = 14;
constexpr int row_height = ops_height + memory_height + 8;

// Beyond these, ops are too thin to see or too many for a viewer, and are drawn as cells.
constexpr std::size_t most_ops_in_row = 2 * plot_width;
constexpr std::size_t most_shapes = 100'000;

class plan_picture {
 public:
  plan_picture(const plan_body& plan, text_sink& out)
      : plan_(plan),
        highest_peak_(plan.timed.highest_peak()),
        top_(heading_height + (plan.parts ? cut_height : 0)),
        bottom_(top_ + row_height * plan.model.ranks()),
        canvas_(out, picture_width, bottom_ + 28, title_of(plan)) {}

  void draw() {
    draw_heading();
    if (plan_.parts) draw_cut(*plan_.parts);
    for (const double time : axis_ticks(plan_.timed.makespan, 10)) {
      if (time > plan_.timed.makespan) break;
      canvas_.line(x_of(time), top_ - 4, x_of(time), bottom_, "grid");
      canvas_.text(x_of(time), bottom_ + 15, "centre", figure(time));
    }
    const bool draws_each_op =
        plan_.model.op_count() <= most_shapes && plan_.timed.orders[0].size() <= most_ops_in_row;
    for (int rank = 0; rank < plan_.model.ranks(); ++rank) {
      const int y = top_ + row_height * rank;
      const double peak = plan_.timed.peaks[rank];
      canvas_.text(plot_left - 8, y + 14, "right", fmt::format("rank {}", rank));
      canvas_.text(plot_left - 8, y + ops_height + memory_height - 1, "note",
                   plan_.parts ? size_figure(peak) : fmt::format("peak {:.4g}", peak));
      const std::string memory = draws_each_op ? draw_ops(rank, y) : draw_cells(rank, y);
      const int floor = y + ops_height + 1 + memory_height;
      canvas_.path(fmt::format("M{} {}{}V{}Z", plot_left, floor, memory, floor), "memory");
    }
    canvas_.finish();
  }

 private:
  double x_of(double time) const {
    return plot_left + (plan_.timed.makespan > 0 ? time / plan_.timed.makespan * plot_width : 0);
  }

  std::string memory_step(double x, int y, double memory) const {
    const double part = highest_peak_ > 0 ? memory / highest_peak_ : 0;
    return fmt::format("H{:.1f}V{:.1f}", x, y + ops_height + 1 + memory_height * (1 - part));
  }

  void draw_heading() {
    canvas_.text(
        16, 46, "",
        fmt::format("bubble {:.4f}, makespan {}, span {}, lower bound on the {} {} among {}",
                    plan_.timed.bubble, figure(plan_.timed.makespan), figure(plan_.timed.span),
                    name_of(plan_.objective()), figure(plan_.lower_bound), plan_.bound_range));
    const int shades = shades_in(plan_.model);
    double x = 16;
    for (const op_kind kind : kinds_in(plan_)) {
      for (int lap = 0; lap < shades; ++lap, x += 12)
        canvas_.box(x, 57, 12, 12, paint_of(kind, lap).colour);
      canvas_.text(x + 6, 67, "", names_of(kind).words);
      x += 126;
    }
    canvas_.path(fmt::format("M{} 57h24v12h-24Z", x), "memory");
    canvas_.text(
        x + 30, 67, "",
        fmt::format("memory in {}{}", plan_.parts ? "bytes, with the weights" : "microbatches",
                    shades > 1 ? "; the shades are a rank's stages, in order" : ""));
  }

  /// A box for each stage, as wide as its layers are many, in the shade of its forwards.
  void draw_cut(const partition& parts) {
    constexpr int y = heading_height + 4;
    const double layer_width =
        static_cast<double>(plot_width) / std::accumulate(parts.cut.begin(), parts.cut.end(), 0);
    canvas_.text(plot_left - 8, y + 14, "right", "layers");
    canvas_.text(plot_left - 8, y + ops_height + 12, "note", "on rank");
    if (std::ranges::count(parts.recompute, true) != 0)
      canvas_.text(plot_left + plot_width, y - 5, "note", "* recomputed");
    for (int s = 0, first = 0; s < plan_.model.stage_count(); first += parts.cut[s++]) {
      const double x = plot_left + first * layer_width;
      const double width = parts.cut[s] * layer_width;
      const int rank = plan_.model.stages[s].rank;
      canvas_.box(
          x, y, width - std::min(1.5, width / 8), ops_height,
          paint_of(op_kind::forward, lap_of(plan_.model, s)).colour,
          fmt::format("stage {} on rank {}: layers {}{}", s, rank, layer_span(first, parts.cut[s]),
                      parts.recompute[s] ? ", recomputed" : ""));
      if (width < 9) continue;
      canvas_.text(x + width / 2, y + 13, "number",
                   fmt::format("{}{}", parts.cut[s], parts.recompute[s] ? "*" : ""));
      canvas_.text(x + width / 2, y + ops_height + 11, "number", std::to_string(rank));
    }
  }

  /// Both return the outline of the rank's memory.
  std::string draw_ops(int rank, int y) {
    memory_gauge memory(plan_.model, rank);
    std::string outline = memory_step(plot_left, y, memory.level());
    const auto digits = std::to_string(plan_.model.microbatches - 1).size();
    const double room_for_number = 5.0 * static_cast<double>(digits) + 2;
    for (const plan_op& op : plan_.timed.orders[rank]) {
      const double x = x_of(op.start);
      const double width = x_of(op.end) - x;
      canvas_.box(x, y, width - std::min(0.6, width / 8), ops_height,
                  paint_of(plan_.model, op).colour, torch_cell(op));
      if (width >= room_for_number)
        canvas_.text(x + width / 2, y + 13, "number", std::to_string(op.microbatch));
      const double before = memory.level();
      const auto [during, after] = memory.step(op);
      if (during != before) outline += memory_step(x, y, during);
      if (op.kind != op_kind::forward) outline += memory_step(x + width, y, after);
    }
    return outline;
  }

  std::string draw_cells(int rank, int y) {
    const int count = std::min(plot_width, static_cast<int>(most_shapes) / plan_.model.ranks());
    const double width = static_cast<double>(plot_width) / count;
    std::string outline;
    double x = plot_left;
    for (const timeline_cell& cell : sample_timeline(plan_, rank, count)) {
      if (cell.shown != nullptr) canvas_.box(x, y, width, ops_height, cell.shown->colour);
      outline += memory_step(x, y, cell.memory);
      x += width;
    }
    return fmt::format("{}H{:.1f}", outline, x);
  }

  const plan_body& plan_;
  double highest_peak_;
  int top_;
  int bottom_;
  svg_canvas canvas_;
};

}  // namespace

void write_svg(const plan_body& plan, text_sink& out) { plan_picture(plan, out).draw(); }

}  // namespace twinfold::detail
