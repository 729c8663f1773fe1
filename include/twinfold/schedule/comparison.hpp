#pragma once
#include <cstdint>
#include <string>
#include <vector>

#include "twinfold/schedule/plan.hpp"

namespace twinfold {

/// One schedule's figures, as `pipeline_plan` gives them.
struct compared_plan {
  std::string schedule;
  std::string placement;
  /// Why the schedule does not exist for these options. The figures are then 0.
  std::string obstacle = {};
  double makespan = 0;
  double span = 0;
  double bubble = 0;
  double peak_activations = 0;    ///< On the rank that holds the most.
  bool fits = false;              ///< Whether it keeps to the search's limit and placement.
  std::uint64_t peak_memory = 0;  ///< In bytes, where there are layers.
  std::string misfit = {};        ///< Why it does not fit, if it exists.
};

struct plan_comparison {
  pipeline_plan searched;
  std::vector<compared_plan> rows;  ///< The search's, and then every named schedule's.

  /// Writes a table, JSON, or an SVG plot of time against memory, and commits `destination`.
  /// Throws usage_error for the other formats.
  void write(output destination, plan_format chosen) const;
  std::string to_string(plan_format chosen = plan_format::table) const;
};

/// The search's plan beside the named schedules. With layers, each of those has the better of an
/// even and a time-balanced cut, and recomputes what it must. Throws like `plan`.
plan_comparison compare_plans(const plan_options& options, const context& ctx = context());

}  // namespace twinfold
