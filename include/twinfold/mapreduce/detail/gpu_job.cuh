// Compiles a job's kernels and makes them known to the engine.
#pragma once
#include "twinfold/mapreduce/detail/collect_kernels.cuh"
#include "twinfold/mapreduce/detail/fold_kernel.cuh"
#include "twinfold/mapreduce/detail/map_kernel.cuh"
#include "twinfold/mapreduce/detail/sort_keys.cuh"

namespace twinfold::gpu {

/// The record type of a job, read off the first parameter of its `map`.
template <class Job, class Record, class Emit>
std::remove_cvref_t<Record> first_parameter(void (Job::*)(Record, Emit&) const);
template <class Record, class Emit>
std::remove_cvref_t<Record> first_parameter(void (*)(Record, Emit&));
template <class Job>
using record_of = decltype(first_parameter(&Job::template map<detail::some_emitter>));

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
int launch_count(const void* job, const collect_arguments& arguments, cudaStream_t stream) {
  return launch(count_emits<Job, record_of<Job>>, arguments.records.count, stream,
                *static_cast<const Job*>(job), arguments);
}

template <class Job>
int launch_write(const void* job, const collect_arguments& arguments, cudaStream_t stream) {
  return launch(write_emits<Job, record_of<Job>>, arguments.records.count, stream,
                *static_cast<const Job*>(job), arguments);
}

template <class Job>
int launch_sort(const void* job, const sort_arguments& arguments, cudaStream_t stream) {
  return sort_keys(arguments, in_job_order<Job>{*static_cast<const Job*>(job), arguments.source},
                   stream);
}

template <class Job>
inline job_kernels compiled_kernels;

template <class Job>
void register_job() {
  using detail::job_kind;
  constexpr job_kind kind = detail::kind_of<Job>;
  constexpr detail::job_fault fault = [] {
    if constexpr (requires { typename record_of<Job>; })
      return detail::fault_in<Job, record_of<Job>>();
    else
      return detail::job_fault::no_map;
  }();
  static_assert(sizeof(detail::job_check<fault>) != 0);
  if constexpr (fault == detail::job_fault::none) {
    job_kernels& kernels = compiled_kernels<Job>;
    if constexpr (kind == job_kind::combine)
      kernels = {launch_map<Job>, launch_fold<Job>, nullptr, nullptr, nullptr};
    else
      kernels = {nullptr, nullptr, launch_count<Job>, launch_write<Job>, nullptr};
    if constexpr (kind != job_kind::map_only && detail::has_before<Job>)
      kernels.sort = launch_sort<Job>;
    if constexpr (kind == job_kind::reduce) register_job<detail::reduce_step<Job>>();
    kernels_of<Job> = &kernels;
  }
}

template <class... Jobs>
int register_jobs() {
  (register_job<Jobs>(), ...);
  return sizeof...(Jobs);
}

}  // namespace twinfold::gpu
