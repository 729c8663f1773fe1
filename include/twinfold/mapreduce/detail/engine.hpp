// The engine's door, with the job's type erased.
#pragma once
#include <memory>
#include <span>

#include "twinfold/core/context.hpp"
#include "twinfold/core/statistics.hpp"
#include "twinfold/io/input.hpp"
#include "twinfold/mapreduce/detail/cpu_job.hpp"
#include "twinfold/mapreduce/detail/gpu_job.hpp"
#include "twinfold/mapreduce/detail/key_order.hpp"

namespace twinfold::detail {

/// The widths of keys and values in a table.
struct pair_format {
  std::size_t key_width = 0;
  std::size_t value_width = 0;
};

/// A job that combines has `format`, `map` and `combine`; any other has `collect`.
struct erased_job {
  const void* job;
  std::size_t size;
  const gpu::job_kernels* kernels;
  pair_format pairs = {};
  key_order order = {};

  entry_format format = {};
  void (*map)(const void*, entry_format, const record_batch&, entry_buffer&) = nullptr;
  void (*combine)(const void*, entry_format, std::span<const entry_match>) = nullptr;

  void (*collect)(const void*, record_batch, column_buffer&) = nullptr;
};

template <class T>
inline constexpr std::size_t width_of = std::is_same_v<T, bytes>    ? any_width
                                        : std::is_same_v<T, no_key> ? 0
                                                                    : sizeof(T);

template <class Record, class Job>
erased_job erase_type(const Job& job) {
  using parts = parts_of_record<emitted_by<Job>>;
  erased_job erased{&job,
                    sizeof job,
                    gpu::kernels_of<Job>,
                    {width_of<typename parts::key>, width_of<typename parts::value>},
                    {plain_order_of<typename parts::key>, &job}};
  if constexpr (kind_of<Job> != job_kind::map_only && has_before<Job>)
    erased.order.by_job = [](const void* self, bytes a, bytes b) {
      return compare_by_job(*static_cast<const Job*>(self), a, b);
    };
  if constexpr (kind_of<Job> == job_kind::combine) {
    erased.format = format_of(job);
    if (has_lanes<Job>) erased.pairs.value_width = erased.format.value_words * sizeof(word);
    erased.map = map_on_cpu<Job, Record>;
    erased.combine = combine_on_cpu<Job>;
  } else {
    erased.collect = map_to_columns<Job, Record>;
  }
  return erased;
}

class result_body;
using shared_result = std::shared_ptr<const result_body>;

std::size_t size_of(const result_body& body);
const statistics& stats_of(const result_body& body);
bool is_on_host(const result_body& body);
/// Copies it from the GPU, the first time.
const table_view& host_view_of(const result_body& body);

class kept_input;
std::shared_ptr<kept_input> make_kept_input();

/// Sources, perhaps with a place to keep them on the GPU; or else an earlier result.
struct job_input {
  const input_plan* plan = nullptr;
  kept_input* kept = nullptr;
  const result_body* earlier = nullptr;
};

shared_result run_map_only(const erased_job& job, const job_input& records, const context& ctx);
shared_result run_grouping(const erased_job& job, const job_input& records, const context& ctx);
shared_result run_reducing(const erased_job& job, const erased_job& reduce,
                           const job_input& records, const context& ctx);
shared_result run_combining(const erased_job& job, const job_input& records, const context& ctx);

template <class Record, class Job>
shared_result run_job(const Job& job, const job_input& records, const context& ctx) {
  constexpr job_fault fault = fault_in<Job, Record>();
  static_assert(sizeof(job_check<fault>) != 0);
  if constexpr (fault != job_fault::none) {
    return nullptr;
  } else if constexpr (kind_of<Job> == job_kind::reduce) {
    const reduce_step<Job> step{job};
    return run_reducing(erase_type<Record>(job),
                        erase_type<typename reduce_step<Job>::record>(step), records, ctx);
  } else {
    constexpr auto run = kind_of<Job> == job_kind::map_only ? run_map_only
                         : kind_of<Job> == job_kind::group  ? run_grouping
                                                            : run_combining;
    return run(erase_type<Record>(job), records, ctx);
  }
}

}  // namespace twinfold::detail
