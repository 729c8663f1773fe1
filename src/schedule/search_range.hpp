#pragma once
#include <string>
#include <vector>

#include "schedule/search/named.hpp"

namespace twinfold::detail {

/// The placements and named schedules that settled options leave to choose from.
class search_range {
 public:
  /// Throws usage_error where they leave none. `options` must outlive this.
  explicit search_range(const plan_options& options);

  const std::vector<stage_layout>& layouts() const { return layouts_; }

  /// Those on which a named schedule is within the range.
  std::vector<stage_layout> layouts_of(const named_schedule& named) const;

  /// Why `layouts_of` is empty for a schedule that exists at this size.
  std::string why_outside(const named_schedule& named) const;

  /// For `pipeline_plan::bound_range`.
  std::string describe() const;

 private:
  void choose_among_two_stages();
  void choose_among_many_stages();

  const plan_options& options_;
  std::vector<stage_layout> layouts_;
  bool adds_interleaved_ = false;  // The named schedule alone, without a search of its placement.
};

/// Where `--schedule` may place its stages. Throws usage_error where it is at odds with `options`.
std::vector<stage_layout> layouts_for_named(const plan_options& options,
                                            const named_schedule& named);

/// Whether the trainer can place stages so, and run that schedule on them.
bool trainer_places(plan_trainer trainer, stage_layout layout);
bool trainer_runs(const plan_options& options, const named_schedule& named);

}  // namespace twinfold::detail
