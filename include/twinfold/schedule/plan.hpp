// Plans for pipeline-parallel training. docs/plan.md has the model.
#pragma once
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "twinfold/core/context.hpp"
#include "twinfold/core/error.hpp"
#include "twinfold/io/output.hpp"
#include "twinfold/io/source.hpp"
#include "twinfold/schedule/op.hpp"
#include "twinfold/schedule/options.hpp"

namespace twinfold {
namespace detail {
struct plan_body;
}

enum class plan_format {
  table,  ///< The figures and a timeline, for a person to read.
  json,   ///< Versioned: `check_plan` reads it in every later release.
  svg,
  trace,  ///< For Perfetto.
  torch,  ///< The CSV that PyTorch runs.
};

/// How `plan_format::table` draws.
struct text_style {
  int width = 100;  ///< In characters.
  bool colour = false;
};

/// A valid schedule, with every op started as early as it can. Copies share their contents.
class pipeline_plan {
 public:
  explicit pipeline_plan(std::shared_ptr<const detail::plan_body> body);

  /// The options in force. Of the optional ones, only `max_activations` can be unset.
  const plan_options& options() const;

  /// The rank that holds each stage. The model must be cut to match.
  std::vector<int> stage_ranks() const;
  /// "straight", "v", "interleaved", or "custom" for a checked plan that is none of them.
  std::string placement_name() const;
  /// In the order that `rank` runs them. Throws std::out_of_range.
  std::span<const plan_op> ops(int rank) const;

  double makespan() const;
  double span() const;
  /// The share of the span that the busiest rank idles.
  double bubble() const;
  /// By rank, in microbatches.
  const std::vector<double>& peak_activations() const;

  /// No plan has a lower `options().minimize`, within the same placement and memory limit. For the
  /// search those are what it was allowed; without a limit, the memory is this plan's own peak.
  double lower_bound() const;
  /// How far the plan is above the bound, as a part of the bound. 0 proves it optimal.
  double gap() const;

  /// Writes the plan and commits `destination`.
  void write(output destination, plan_format chosen, const text_style& style = {}) const;
  std::string to_string(plan_format chosen = plan_format::table,
                        const text_style& style = {}) const;

 private:
  std::shared_ptr<const detail::plan_body> body_;
};

/// Searches for the best plan, or times a named schedule. The result is the same for every run and
/// any number of threads.
///
/// Throws usage_error for options out of range or at odds, and for a limit that cannot be met.
pipeline_plan plan(const plan_options& options, const context& ctx = context());

/// Times a JSON plan or a PyTorch CSV. Costs and a limit in `options` replace a JSON plan's own;
/// `ranks`, `microbatches` and `placement` must match the file where they are set.
///
/// Throws input_error, which names the op at fault, or usage_error.
pipeline_plan check_plan(const source& file, const plan_options& options = {});

}  // namespace twinfold
