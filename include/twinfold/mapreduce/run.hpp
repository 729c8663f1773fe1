#pragma once
#include "twinfold/core/context.hpp"
#include "twinfold/core/error.hpp"
#include "twinfold/io/input.hpp"
#include "twinfold/mapreduce/job.hpp"
#include "twinfold/mapreduce/resident.hpp"
#include "twinfold/mapreduce/result.hpp"

namespace twinfold {

/// Runs a job over every record, on the devices that `ctx` names.
///
/// The GPU runs the jobs that CMake's `twinfold_add_jobs` has compiled for it. Throws input_error
/// for the first record that is bad or that the job fails on, with any exception of the job's own
/// nested in it; device_error where a GPU that was asked for cannot run the job; and output_error
/// where it cannot spill. With ranks, all throw together.
template <class Job, class Record>
result<Job> run(const Job& job, const input<Record>& records, const context& ctx = context()) {
  return result<Job>(detail::run_job<Record>(job, {.plan = &plan_of(records)}, ctx));
}

template <class Job, class Record>
result<Job> run(const Job& job, const resident<Record>& records, const context& ctx = context()) {
  return result<Job>(detail::run_job<Record>(job, job_input_of(records), ctx));
}

/// The same over the records of an earlier job's result.
template <class Job, class Earlier>
result<Job> run(const Job& job, const result<Earlier>& records, const context& ctx = context()) {
  using record = typename result<Earlier>::value_type;
  return result<Job>(detail::run_job<record>(job, job_input_of(records), ctx));
}

}  // namespace twinfold
