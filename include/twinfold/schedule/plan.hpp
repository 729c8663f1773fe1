// Plans for pipeline-parallel training. docs/plan.md has the model.
#pragma once
#include <cstdint>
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
  /// Settings in TOML, with that CSV inside them. See also `pipeline_plan::write_torchtitan`.
  torchtitan,
  megatron,  ///< Megatron-LM's flags, with the cut as a pipeline layout.
};

/// The best named schedule that fits where the stages have equal numbers of layers.
struct even_cut_baseline {
  std::string schedule;
  std::vector<int> cut;
  std::vector<bool> recompute;
  double time = 0;  ///< Its makespan or span, whichever is minimised.
  double gain = 0;  ///< The part of that time that the plan saves.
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

  /// The options in force, with `comm`, `kept_for_weight` and `minimize` filled in.
  const plan_options& options() const;

  /// The rank that holds each stage. The model must be cut to match.
  std::vector<int> stage_ranks() const;
  /// "straight"; with two stages a rank, "v" or "interleaved"; with more, "zigzag" or "looped";
  /// and "custom" for a checked plan that is none of them.
  std::string placement_name() const;
  /// In the order that `rank` runs them. Throws std::out_of_range.
  std::span<const plan_op> ops(int rank) const;

  double makespan() const;
  double span() const;
  /// The share of the span that the busiest rank idles.
  double bubble() const;
  /// By rank, in microbatches.
  const std::vector<double>& peak_activations() const;

  /// These three are empty for a plan without layers. The number of layers in each stage:
  std::vector<int> cut() const;
  /// Whether each stage is recomputed:
  std::vector<bool> recompute() const;
  /// By rank, in bytes, with the weights:
  std::vector<std::uint64_t> peak_memory() const;
  /// Set for a searched plan with layers, unless no named schedule fits on an even cut.
  const std::optional<even_cut_baseline>& baseline() const;

  /// None of the plans that `bound_range` describes has a lower `options().minimize`.
  double lower_bound() const;
  /// For a person, like "straight and V plans in this memory". For the search it is what that was
  /// allowed; without a limit, the memory of any other plan is its own peak.
  const std::string& bound_range() const;
  /// How far the plan is above the bound, as a part of the bound. 0 proves it the best of those.
  double gap() const;

  /// Writes the plan and commits `destination`. Throws usage_error where the format is that of a
  /// trainer that cannot run it.
  void write(output destination, plan_format chosen, const text_style& style = {}) const;
  std::string to_string(plan_format chosen = plan_format::table,
                        const text_style& style = {}) const;
  /// Writes torchtitan's settings to `path`, and the CSV that they name beside it: "plan.toml" gets
  /// "plan.schedule.csv". Standard output or a pipe gets `plan_format::torchtitan`.
  void write_torchtitan(const std::string& path) const;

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
