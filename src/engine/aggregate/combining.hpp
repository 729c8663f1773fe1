// `run_combining` short of its last step, for a caller that orders the entries itself.
#pragma once
#include "engine/group_set.hpp"

namespace twinfold::detail {

/// Whether a run may leave a key in several entries, for a sort by key to combine.
enum class repeated_keys { none, allowed };

group_set map_and_combine(const erased_job& job, const job_input& records, repeated_keys repeats,
                          const run_scope& scope);

template <class Job, class Record>
group_set map_and_combine(const Job& job, const input<Record>& records, repeated_keys repeats,
                          const run_scope& scope) {
  static_assert(sizeof(job_check<fault_in<Job, Record>()>) != 0);
  group_set groups =
      map_and_combine(erase_type<Record>(job), {.plan = &plan_of(records)}, repeats, scope);
  if (repeats == repeated_keys::allowed)
    groups.combine_repeat = [job, format = groups.format](entry_match match) {
      combine_on_cpu<Job>(&job, format, {&match, 1});
    };
  return groups;
}

}  // namespace twinfold::detail
