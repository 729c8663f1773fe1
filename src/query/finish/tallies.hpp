// The last pass over tallied columns. A run leaves an entry for each distinct value of each group.
// These are put in order, and each range of them streams by once, leaving entries of the usual
// kind.
#pragma once
#include <vector>

#include "engine/group_set.hpp"
#include "query/finish/quantile.hpp"
#include "query/map/group_job.hpp"

namespace twinfold::detail {

/// What a tallied column gives, and in which lanes. Those follow the job's own.
struct tally_outputs {
  struct quantile_output {
    quantile asked;
    pick_lanes lanes;
  };

  /// For numbers, `column_lanes` with these parts. For texts, one lane: the distinct ones.
  std::uint32_t first_lane = 0;
  unsigned parts = 0;
  std::vector<quantile_output> quantiles = {};
};

struct tally_plan {
  std::vector<tally_outputs> columns;  ///< One for each that the job tallies.
  entry_format format;                 ///< Of the result.
};

/// `job` and `plan` must outlast the result.
group_set reduce_tallies(group_set tallies, const group_job& job, const tally_plan& plan,
                         const run_scope& scope);

}  // namespace twinfold::detail
