// The timeline as an SVG: a row of ops for each rank, and under it the rank's memory.
#include <algorithm>

#include "schedule/formats/op_text.hpp"
#include "schedule/formats/svg.hpp"
#include "schedule/formats/writers.hpp"
#include "schedule/model/timeline.hpp"
#include "schedule/settle_options.hpp"

namespace twinfold::detail {
namespace {

constexpr int picture_width = 1400;
constexpr int plot_left = 76;
constexpr int plot_width = picture_width - plot_left - 24;
constexpr int top = 84;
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
        bottom_(top + row_height * plan.model.ranks()),
        canvas_(out, picture_width, bottom_ + 28, title_of(plan)) {}

  void draw() {
    draw_heading();
    for (const double time : axis_ticks(plan_.timed.makespan, 10)) {
      if (time > plan_.timed.makespan) break;
      canvas_.line(x_of(time), top - 4, x_of(time), bottom_, "grid");
      canvas_.text(x_of(time), bottom_ + 15, "centre", figure(time));
    }
    const bool draws_each_op =
        plan_.model.op_count() <= most_shapes && plan_.timed.orders[0].size() <= most_ops_in_row;
    for (int rank = 0; rank < plan_.model.ranks(); ++rank) {
      const int y = top + row_height * rank;
      canvas_.text(plot_left - 8, y + 14, "right", fmt::format("rank {}", rank));
      canvas_.text(plot_left - 8, y + ops_height + memory_height - 1, "note",
                   fmt::format("peak {:.4g}", plan_.timed.peak_activations[rank]));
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
    const double part = memory / highest_peak_;
    return fmt::format("H{:.1f}V{:.1f}", x, y + ops_height + 1 + memory_height * (1 - part));
  }

  void draw_heading() {
    canvas_.text(
        16, 46, "",
        fmt::format("bubble {:.4f}, makespan {}, span {}, lower bound on the {} {}",
                    plan_.timed.bubble, figure(plan_.timed.makespan), figure(plan_.timed.span),
                    name_of(plan_.objective()), figure(plan_.lower_bound)));
    const bool has_later_stages = plan_.model.stage_count() > plan_.model.ranks();
    double x = 16;
    for (const op_kind kind : kinds_in(plan_)) {
      canvas_.box(x, 57, 12, 12, paint_of(kind, false).colour);
      canvas_.box(x + 12, 57, 12, 12, paint_of(kind, has_later_stages).colour);
      canvas_.text(x + 30, 67, "", names_of(kind).words);
      x += 150;
    }
    canvas_.path(fmt::format("M{} 57h24v12h-24Z", x), "memory");
    canvas_.text(x + 30, 67, "",
                 has_later_stages ? "memory in microbatches; darker ops are on the later stage"
                                  : "memory in microbatches");
  }

  /// Both return the outline of the rank's memory.
  std::string draw_ops(int rank, int y) {
    std::string outline;
    memory_gauge memory(plan_.model, rank);
    const auto digits = std::to_string(plan_.model.microbatches - 1).size();
    const double room_for_number = 5.0 * static_cast<double>(digits) + 2;
    for (const plan_op& op : plan_.timed.orders[rank]) {
      const double x = x_of(op.start);
      const double width = x_of(op.end) - x;
      canvas_.box(x, y, width - std::min(0.6, width / 8), ops_height,
                  paint_of(plan_.model, op).colour, torch_cell(op));
      if (width >= room_for_number)
        canvas_.text(x + width / 2, y + 13, "number", std::to_string(op.microbatch));
      outline += memory_step(op.kind == op_kind::forward ? x : x + width, y, memory.after(op));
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
  int bottom_;
  svg_canvas canvas_;
};

}  // namespace

void write_svg(const plan_body& plan, text_sink& out) { plan_picture(plan, out).draw(); }

}  // namespace twinfold::detail
