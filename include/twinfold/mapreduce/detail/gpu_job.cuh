// Compiles a job's two kernels and makes them known to the engine.
#pragma once
#include "twinfold/mapreduce/detail/fold_kernel.cuh"
#include "twinfold/mapreduce/detail/map_kernel.cuh"

namespace twinfold::gpu {

/// The record type of a job, read off the first parameter of its `map`.
template <class Job, class Record, class Emit>
std::remove_cvref_t<Record> first_parameter(void (Job::*)(Record, Emit&) const);
template <class Record, class Emit>
std::remove_cvref_t<Record> first_parameter(void (*)(Record, Emit&));
template <class Job>
using record_of = decltype(first_parameter(&Job::template map<detail::emitter<Job, pair_sink>>));

template <class Job>
int launch_map(const void* job, const map_arguments& arguments, cudaStream_t stream) {
  return launch(map_records<Job, record_of<Job>>, arguments.count, stream,
                *static_cast<const Job*>(job), arguments);
}

template <class Job>
int launch_fold(const void* job, const fold_arguments& arguments, cudaStream_t stream) {
  return launch(fold_pairs<Job>, detail::divide_up(arguments.count, fold_arguments::strip), stream,
                *static_cast<const Job*>(job), arguments);
}

template <class Job>
inline constexpr job_kernels compiled_kernels{launch_map<Job>, launch_fold<Job>};

template <class... Jobs>
int register_jobs() {
  (detail::check_job<Jobs>(), ...);
  ((kernels_of<Jobs> = &compiled_kernels<Jobs>), ...);
  return sizeof...(Jobs);
}

}  // namespace twinfold::gpu
