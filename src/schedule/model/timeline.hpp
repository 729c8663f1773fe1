// What the terminal's timeline and the SVG have in common.
#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "schedule/model/plan_body.hpp"

namespace twinfold::detail {

/// A rank's stages have this many shades, and any more start again from the first.
inline constexpr int shade_count = 4;

/// How a kind of op is drawn on one of a rank's stages.
struct paint {
  char letter;
  int terminal_colour;  ///< Of the 256.
  std::string_view colour;
};

/// Which of its rank's stages each stage is, from 0.
int lap_of(const pipeline& model, int stage);
/// The shades that the plan's stages take.
int shades_in(const pipeline& model);

const paint& paint_of(op_kind kind, int lap);
const paint& paint_of(const pipeline& model, const plan_op& op);

/// The kinds of op that the plan has.
std::vector<op_kind> kinds_in(const plan_body& plan);

struct timeline_cell {
  const paint* shown = nullptr;  ///< Null for idle.
  double memory = 0;             ///< The most during the cell.
};

/// A rank's part of the makespan in `count` equal cells. Where ops are shorter than a cell, each
/// kind gets its share of the cells.
std::vector<timeline_cell> sample_timeline(const plan_body& plan, int rank, int count);

/// An amount in the plan's unit of memory: "6.00", or "79.5 GiB".
std::string memory_figure(const plan_body& plan, double amount);

/// "zb-v: 8 ranks, 24 microbatches, v placement".
std::string title_of(const plan_body& plan);

}  // namespace twinfold::detail
