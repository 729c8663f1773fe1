#pragma once
#include "twinfold/core/context.hpp"
#include "twinfold/core/error.hpp"
#include "twinfold/io/input.hpp"
#include "twinfold/mapreduce/job.hpp"
#include "twinfold/mapreduce/result.hpp"

namespace twinfold {

/// Maps every record and combines the values of each key, on the devices that `ctx` names.
///
/// The GPU runs the jobs that CMake's `twinfold_add_jobs` has compiled for it. Throws input_error
/// for the first bad record in the input, and device_error where a GPU that was asked for cannot
/// run the job.
template <class Job, class Record>
result<Job> run(const Job& job, const input<Record>& records, const context& ctx = context()) {
  return {detail::map_and_combine(job, records, detail::repeated_keys::allowed, ctx), ctx};
}

}  // namespace twinfold
