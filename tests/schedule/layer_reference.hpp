// Plans for a model's layers again, straight from the manual's definition.
#pragma once
#include <array>
#include <vector>

#include "twinfold/schedule/plan.hpp"

namespace test {

/// By `op_kind`, for one microbatch.
struct reference_stage {
  int rank = 0;
  std::array<double, 4> cost = {};
  std::array<double, 4> rise = {};    ///< Of the rank's memory, at most, while the op runs.
  std::array<double, 4> change = {};  ///< Of the rank's memory, once it has ended.
};

struct reference_cut {
  std::vector<reference_stage> stages;
  std::vector<double> fixed_memory;  ///< By rank.
};

reference_cut cut_by_definition(const twinfold::plan_options& options,
                                const std::vector<int>& stage_ranks, const std::vector<int>& cut,
                                const std::vector<bool>& recompute);

/// The delay between two ranks that are equal, neighbours, or the last and the first.
double delay_by_definition(const twinfold::plan_options& options, int one, int other);

/// Each rank's peak along the plan's own order, in bytes.
std::vector<double> peaks_by_definition(const twinfold::pipeline_plan& plan);

/// The plan's ops as a plan without layers has them: a cost for each stage.
twinfold::plan_options costs_by_stage(const twinfold::pipeline_plan& plan);

/// Every cut, recomputation and placement of 1 to 4 stages a rank that `options` leave open.
std::vector<reference_cut> all_cuts(const twinfold::plan_options& options);

}  // namespace test
